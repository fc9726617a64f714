package agent

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

// Jobs, directories and cleaning up are tested through package kinds.

type cannedStream struct {
	io.Reader
	io.Writer
}

func (cannedStream) Close() error { return nil }

func TestConnectRefusesWhatIsNotOurAgent(t *testing.T) {
	for said, want := range map[string]string{
		"motd\n" + banner + "0\n":                    `speaks protocol "0"`,
		banner + version + "\nLast login: Tuesday\n": "something else wrote",
		strings.Repeat("x", 2*maxPreambleBytes):      "login scripts print less",
	} {
		if _, err := Connect(t.Context(), cannedStream{strings.NewReader(said), io.Discard}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v; want %q", said, err, want)
		}
	}
}

func TestRemoteShellArguments(t *testing.T) {
	for args, want := range map[string]string{
		"-x n1 ls -l":               "n1: ls -l",
		"-qp 22 -oA=b me@n1 -n ls":  "n1: ls",
		"-l me -- n1 cd /; exec ls": "n1: cd /; exec ls",
		"-x n1":                     ": ",
	} {
		if host, command, err := parseRemoteShell(strings.Fields(args)); host+": "+command != want || (err != nil) != (host == "") {
			t.Errorf("%s: %q, %q, %v", args, host, command, err)
		}
	}
}

// A probe of an earlier release may be on the far end.
func TestMessagesKeepTheirFieldNames(t *testing.T) {
	for want, message := range map[string]any{
		`{"Code":0,"Signal":""}`:                          Exit{},
		`{"Value":"","Error":""}`:                         result{},
		`{"TempDir":"","ProgramDirs":null}`:               Host{},
		`{"Name":null,"Link":null,"Mode":0,"Size":0}`:     entry{},
		`{"Size":0,"Live":false}`:                         Core{},
		`{"Hindrance":"","Notes":null,"LoaderPrefix":""}`: CoreReport{},

		`{"Layout":{"Dir":""},"Env":null,"Files":null,"SharedMemory":false,"RemoteShell":false,"KeepScene":false}`: setupMessage{},

		`{"Args":null,"Main":false,"OneOutput":false,"Inquiry":{"Freeze":false,` +
			`"Cores":{"Programs":null,"MaxCores":0,"MaxBytes":0},"Stamps":null,"Fetch":""}}`: startMessage{Query: &query{Cores: &CoreRequest{}}},
	} {
		if got := string(encode(message)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzFramesReadBack(f *testing.F) {
	f.Add([]byte("\x04\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x02a\x00"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		got, err := readFrame(bytes.NewReader(stream))
		if err != nil {
			return // not a frame
		}
		var again bytes.Buffer
		(&sender{w: &again}).send(got)
		if words := splitWords(got.data); !bytes.HasPrefix(stream, again.Bytes()) || !slices.Equal(splitWords(joinWords(words...)), words) {
			t.Errorf("%q became %q", stream, &again)
		}
	})
}
