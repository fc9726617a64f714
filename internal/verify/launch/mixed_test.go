package launch

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
)

func wideAndNarrow() [2]Side {
	return [2]Side{{Platform: "x86_64", RunsOn: []string{"x86_64"}}, {Platform: "i686", RunsOn: []string{"i686", "x86_64"}}}
}

func TestMixedPlacement(t *testing.T) {
	for archs, want := range map[string]string{
		"x86_64":                  "[[127.0.0.2] [127.0.0.3]]",
		"x86_64 x86_64":           "[[a] [b]]",
		"i686 x86_64":             "[[b] [a]]",
		"x86_64 x86_64 x86_64":    "[[a b] [c]]",
		"i686 i686 i686 x86_64":   "[[d] [a b c]]",
		"x86_64 i686 x86_64 i686": "[[a c] [b d]]",
		"i686":                    "no host runs x86_64 (a is i686)",
		"x86_64 s390x":            "b is s390x, and runs neither",
	} {
		var n hostsOnly
		var measured []facts.Node
		for i, arch := range strings.Fields(archs) {
			n.hosts = append(n.hosts, string(rune('a'+i)))
			measured = append(measured, facts.Node{Name: n.hosts[i], Facts: facts.Facts{Arch: arch}})
		}
		placement, err := Place(n, measured, wideAndNarrow())
		got := fmt.Sprint(placement.Hosts)
		if err != nil {
			got = err.Error()
		}
		checkContains(t, got, want)
	}
}

// The scripts run here without a launcher, on two installs whose directories a shell would misread.
func TestMixedRankGetsItsOwnSide(t *testing.T) {
	r := must(shipped(t).Recipe("openmpi"))(t)
	side := func(name string) *Testbed {
		b := &Testbed{NodePrefix: "/opt/" + name, NodePrograms: "/tests/" + name, Parts: install.Parts{Library: "lib/libmpi.so"}}
		b.Recipe, b.WorkDir, b.Launcher.file = r, t.TempDir(), "bin/mpiexec"
		b.Node = openLocal(t)
		return b
	}
	near, far := side("it's [a]"), side("b $HOME*")
	if err := near.Join(t.Context(), far, Placement{node: near.Node, Hosts: loopbackHosts}, 0, nil); err != nil {
		t.Fatal(err)
	}
	if len(near.Recipe.Transports) != 1 || near.Recipe.Transports[0].Carrier != recipe.TCP || len(r.Transports) < 2 {
		t.Errorf("the copy has %d transports, and the recipe %d", len(near.Recipe.Transports), len(r.Transports))
	}
	dir := filepath.Join(near.WorkDir, "mixed")
	rank := ShellLine([]string{"OPAL_PREFIX=" + near.NodePrefix}, []string{
		dir + "/rank.sh", "sh", "-c", `printf '%s|' "$OPAL_PREFIX" "$@"`, "-", near.NodePrograms + "/p", "prefix=" + near.NodePrefix, "a  word",
	})
	for i, b := range []*Testbed{near, far} {
		cmd := exec.Command(dir+"/rsh.sh", loopbackHosts[i][0], rank)
		cmd.Env = append(cmd.Environ(), "TMPDIR="+t.TempDir())
		got := string(must(cmd.CombinedOutput())(t))
		if want := fmt.Sprintf("%[1]s|%s/p|prefix=%[1]s|a  word|", b.NodePrefix, b.NodePrograms); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
