package node

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node/vm"
)

var (
	junoGuest = Target{
		Arch: "aarch64", Loader: "/lib/ld-linux-aarch64.so.1", Sysroot: "/usr/aarch64-linux-gnu",
		Emulator: Emulator{Arch: "aarch64", CPU: "cortex-a57"},
		VM:       VM{Machine: "virt", Console: "ttyAMA0", DebianArch: "arm64", KernelPackage: "linux-image-arm64"},
	}
	x86Guest = Target{
		Arch: "x86_64", Loader: "/lib64/ld-linux-x86-64.so.2",
		Emulator: Emulator{Arch: "x86_64"},
		VM:       VM{Machine: "q35", Console: "ttyS0", DebianArch: "amd64", KernelPackage: "linux-image-amd64"},
	}
)

func mustVM(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func guestOptions(t *testing.T, target Target) Options {
	t.Helper()
	testenv.Need(t, "qemu-system-"+target.Emulator.Arch)
	testenv.Need(t, "apt-get")
	cache, err := os.UserCacheDir()
	mustVM(t, err)
	return Options{Target: target, CacheDir: filepath.Join(cache, "mpiport-test")}
}

func guestConfig(t *testing.T, args string) vm.Config {
	t.Helper()
	config, err := vmConfig(t.Context(), args, guestOptions(t, junoGuest))
	mustVM(t, err)
	return config
}

func openGuest(t *testing.T, target Target, spec string) *virtual {
	t.Helper()
	n, err := Open(t.Context(), spec, guestOptions(t, target))
	mustVM(t, err)
	t.Cleanup(func() { mustVM(t, n.Close()) })
	return n.(*virtual)
}

// inGuest returns what a script prints, which must succeed.
func inGuest(t *testing.T, n Node, script string, args ...string) string {
	t.Helper()
	var output strings.Builder
	exit, err := n.Run(t.Context(), Job{Args: append([]string{"sh", "-ec", script, "sh"}, args...), Output: &output})
	if err != nil || exit != (Exit{}) {
		t.Fatalf("%s: %+v, %v\n%s", script, exit, err, &output)
	}
	return strings.TrimSpace(output.String())
}

func probeGuest(t *testing.T, n Node) facts.Node {
	t.Helper()
	var report facts.Report
	// The probe exits with 1 when it finds something fatal.
	text := inGuest(t, n, `"$1" --json || [ $? = 1 ]`, ProbeMark)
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

func endlessJob(started func()) Job {
	return Job{Args: []string{"sh", "-c", "setsid sleep 999 & echo started; wait"}, Output: onOutput(started)}
}
