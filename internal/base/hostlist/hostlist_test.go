package hostlist

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may name another.
	m.Run()
}

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return "@" + path
}

func TestParse(t *testing.T) {
	for spec, want := range map[string]string{
		"n[08-11]":                 "n08 n09 n10 n11",
		"n[9-10,007],b, a,,B":      "n9 n10 n007 b a",
		"r[1-2]n[1-2].lab":         "r1n1.lab r1n2.lab r2n1.lab r2n2.lab",
		"me@n[1-2],10.0.0.1,fd::1": "me@n1 me@n2 10.0.0.1 fd::1",

		fileOf(t, "b\nb\na\na\nb"): "b a",
		fileOf(t, "\ufeff# rack 1\r\n\r\n a slots=4 max_slots = 8 # x\r\nb\r\n"): "a b",
		fileOf(t, "a:4 ifhn=a-ib\rb:2:mlx5_0\rc user=me\rfd::2"):                 "a b me@c fd::2",
		fileOf(t, "a 4 all.q@a UNDEFINED\nb 4\nn[1-2]:4, c\n"):                   "a b n1 n2 c",
		fileOf(t, "\xff\xfea\x00\r\x00\n\x00b\x00"):                              "a b",
	} {
		if got, err := Parse(spec); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: %q, %v; want %s", spec, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for spec, want := range map[string]string{
		"":                          "no host is named",
		"-oProxyCommand=x":          "not a host name",
		"me@-v":                     "not a host name",
		"a;b":                       "not a host name",
		"$(id)":                     "not a host name",
		"n1]":                       "not a host name",
		"n1:2222":                   "a port in ssh's configuration",
		"n[1-4":                     "not closed",
		"n[4-1]":                    "write 1-4",
		"n[1-04]":                   "padded differently",
		"n[a-c]":                    "not a number",
		"n[0-999999999]":            "more than 100000 hosts",
		"n[0-999]x[0-999]":          "more than 100000 hosts",
		strings.Repeat("n[1]", 200): "at most 255",
		"@/no/such/file":            "/no/such/file",
		"@/dev/zero":                "over the 16 MiB",

		fileOf(t, "# none\n"):         "names no host",
		fileOf(t, "a\r\n-b\r\n"):      `hosts:2: "-b" is not a host name`,
		fileOf(t, "10.0.0.1 n1\n"):    `hosts:1: "n1" follows the host`,
		fileOf(t, "a\n\nb:x\n"):       `hosts:3: "b:x": a number`,
		fileOf(t, "a slts=4\n"):       `did you mean "slots"`,
		fileOf(t, "a port=22\n"):      "set Port",
		fileOf(t, "a user=-oEvil=\n"): "not a host name",
	} {
		if got, err := Parse(spec); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %d hosts, %v; want a usage error with %q", spec, len(got), err, want)
		}
	}
}

func TestRangesEqualTheirNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.StringMatching(`[a-z][a-z0-9.-]{0,5}`).Draw(t, "prefix")
		width, first := rapid.IntRange(1, 5).Draw(t, "width"), rapid.IntRange(0, 1100).Draw(t, "first")
		var want []string
		for i := range rapid.IntRange(1, 120).Draw(t, "count") {
			want = append(want, fmt.Sprintf("%s%0*d", prefix, width, first+i))
		}
		spec := fmt.Sprintf("%s[%0*d-%0*d]", prefix, width, first, width, first+len(want)-1)
		if got, err := Parse(spec); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: %q, %v", spec, got, err)
		}
	})
}

func TestTheFormOfAFileChangesNothing(t *testing.T) {
	forms := []string{"%s", " %s\t", "%s:4", "%s slots=2", "%s # old", "# x\n%s", "%[1]s\n%[1]s", "\n%s 8"}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z0-9][a-z0-9._-]{0,8}`), 1, 20, rapid.ID).Draw(t, "hosts")
		var lines []string
		for _, host := range want {
			lines = append(lines, fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), host))
		}
		text := strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		if got, err := parseFile("hosts", textfile.Text([]byte(text))); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q: %q, %v", text, got, err)
		}
	})
}

func FuzzNamesAreHarmless(f *testing.F) {
	for _, seed := range []string{"n[01-03,7],me@b", "a:4\r\nb slots=2 user=c # d", "fd::1", "-o[1]"} {
		f.Add(seed)
	}
	harmless := regexp.MustCompile(`^(\w[\w.-]*@)?[\w:][\w.:-]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		fromFile, _ := parseFile("hosts", text)
		fromList, _ := Parse("," + text)
		for _, hosts := range [][]string{fromFile, fromList} {
			if i := slices.IndexFunc(hosts, func(host string) bool { return !harmless.MatchString(host) }); i >= 0 {
				t.Fatalf("accepted %q", hosts[i])
			}
			if again, _ := Parse(strings.Join(hosts, ",")); len(hosts) > MaxHosts || !slices.Equal(again, hosts) {
				t.Fatalf("%q reads back as %q", hosts, again)
			}
		}
	})
}
