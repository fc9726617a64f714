package nodespec

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		text, name       string
		kind             Kind
		remote, hardware bool
	}{
		{"", "", Default, false, false},
		{"LOCAL", "local", Local, false, true},
		{"qemu-user", "qemu-user", QEMUUser, false, false},
		{"vm:", "vm", VM, false, false},
		{"VM:yama=2", "vm:yama=2", VM, false, false},
		{"ssh:n[01-02]", "ssh:n[01-02]", SSH, true, true},
		{"slurm:arm,debug", "slurm:arm,debug", Slurm, true, true},
	} {
		s, err := Parse(c.text)
		if err != nil || s.Kind != c.kind || s.Name() != c.name || s.Expanded() != c.text || s.Remote() != c.remote || s.Real() != c.hardware {
			t.Errorf("%q: got %#v, %v", c.text, s, err)
		}
	}
}

func TestBadValuesAreUsageErrors(t *testing.T) {
	for text, want := range map[string]string{
		"slrum":                `did you mean "slurm"`,
		"ssh:-oProxyCommand=x": "not a host name",
		"local:4":              "takes no settings",
		"ssh":                  "no host is named",
		"ssh:@/no/file":        "cannot read the host file",
		"slurm:-x":             "not a partition",
		"vm:yamma=2":           `did you mean "yama"`,
	} {
		if _, err := Parse(text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a usage error with %q", text, err, want)
		}
	}
}

func TestExpandedNeedsNoHostFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("hosts", []byte("n[1-2] slots=4\nn3 user=ada\n::1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	here := MustParse("ssh:@hosts")
	t.Chdir(t.TempDir())
	there, err := Parse(here.Expanded())
	if want := []string{"n1", "n2", "ada@n3", "::1"}; err != nil || !slices.Equal(there.Hosts, want) {
		t.Errorf("%s names %q, %v; want %q", here.Expanded(), there.Hosts, err, want)
	}
}

func TestJSONIsAsBisectStatesHoldIt(t *testing.T) {
	got, err := json.Marshal([]any{Spec{}, MustParse("VM:yama=2"), Allocation{Account: "a", TimeLimit: 5}})
	if want := `["","VM:yama=2",{"Account":"a","QOS":"","Reservation":"","TimeLimit":5,"OwnJob":""}]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
