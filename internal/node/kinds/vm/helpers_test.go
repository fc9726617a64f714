package vm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
)

var (
	junoGuest = node.Target{
		Arch: "aarch64", Loader: "/lib/ld-linux-aarch64.so.1", Sysroot: "/usr/aarch64-linux-gnu",
		Emulator: node.Emulator{Arch: "aarch64", CPU: "cortex-a57"},
		VM:       nodespec.VMDefinition{Machine: "virt", Console: "ttyAMA0", DebianArch: "arm64", KernelPackage: "linux-image-arm64"},
	}
	x86Guest = node.Target{
		Arch: "x86_64", Loader: "/lib64/ld-linux-x86-64.so.2",
		Emulator: node.Emulator{Arch: "x86_64"},
		VM:       nodespec.VMDefinition{Machine: "q35", Console: "ttyS0", DebianArch: "amd64", KernelPackage: "linux-image-amd64"},
	}
)

func guestOptions(t *testing.T, target node.Target) node.Options {
	t.Helper()
	testenv.Need(t, "qemu-system-"+target.Emulator.Arch)
	testenv.Need(t, "apt-get")
	cache, err := os.UserCacheDir()
	must(t, err)
	return node.Options{Target: target, CacheDir: filepath.Join(cache, "mpiport-test")}
}

func guestConfig(t *testing.T, args string) Config {
	t.Helper()
	config, err := newConfig(t.Context(), nodespec.MustParse("vm:"+args).VM, guestOptions(t, junoGuest))
	must(t, err)
	return config
}

// testNode is a node whose guest a test can reach as root.
type testNode struct {
	node.Node
	guest *guest
}

func openGuest(t *testing.T, target node.Target, spec string) testNode {
	t.Helper()
	config, err := newConfig(t.Context(), nodespec.MustParse(spec).VM, guestOptions(t, target))
	must(t, err)
	return bootNode(t, spec, config)
}

func bootNode(t *testing.T, name string, config Config) testNode {
	t.Helper()
	g, err := boot(t.Context(), config)
	must(t, err)
	backend, err := g.backend(t.Context(), name)
	must(t, err)
	n, err := node.New(backend, 0)
	must(t, err)
	t.Cleanup(func() { must(t, n.Close()) })
	return testNode{n, g}
}

// inGuest returns what a script prints, which must succeed.
func inGuest(t *testing.T, n node.Node, script string, args ...string) string {
	t.Helper()
	var output strings.Builder
	exit, err := n.Run(t.Context(), node.Job{Args: append([]string{"sh", "-ec", script, "sh"}, args...), Output: &output})
	if err != nil || exit != (node.Exit{}) {
		t.Fatalf("%s: %+v, %v\n%s", script, exit, err, &output)
	}
	return strings.TrimSpace(output.String())
}

func probeGuest(t *testing.T, n node.Node) facts.Node {
	t.Helper()
	var report facts.Report
	// The probe exits with 1 when it finds something fatal.
	text := inGuest(t, n, `"$1" --json || [ $? = 1 ]`, node.ProbeMark)
	if err := json.Unmarshal([]byte(text), &report); err != nil || len(report.Nodes) != 1 {
		t.Fatalf("%v in %s", err, text)
	}
	if f := report.Nodes[0].Facts; f.CMA == nil || f.Verbs == nil || f.Limits == nil || f.SharedMemory == nil || f.Hostname == nil {
		t.Fatalf("a probe gave no answer: %s", text)
	}
	return report.Nodes[0]
}

func wantCMA(t *testing.T, probed facts.Node, scope int, access facts.Access) {
	t.Helper()
	cma := probed.Facts.CMA
	if cma.Access != access || cma.YamaScope == nil || *cma.YamaScope != scope || scope > 1 && cma.BlockedBy != "yama" {
		t.Errorf("at Yama %d, want %s and got %+v", scope, access, cma)
	}
}

func wantErrorWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("want an error with %q, got: %v", part, err)
		}
	}
}

// onOutput acts when a job first prints.
type onOutput func()

func (act onOutput) Write(data []byte) (int, error) {
	go act()
	return len(data), nil
}

func endlessJob(started func()) node.Job {
	return node.Job{Args: []string{"sh", "-c", "setsid sleep 999 & echo started; wait"}, Output: onOutput(started)}
}
