package kinds_test

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
)

// Only an x86_64 machine runs i686 programs both ways.
func TestI686RunsHereAndUnderQEMU(t *testing.T) {
	target := node.Target{
		Arch: "i686", RunsOn: []string{"x86_64"}, Loader: "/lib/ld-linux.so.2",
		Sysroot: "/usr/i686-linux-gnu", Emulator: node.Emulator{Arch: "i386"},
	}
	testenv.Need(t, "qemu-i386-static")
	if err := node.RunsHere(target); err != nil {
		testenv.Lacks(t, "%v", err)
	}
	job := node.Job{Args: []string{compileC(t, "i686-linux-gnu-gcc", "machine.c"), "again"}}
	native := openNode(t, "", node.Options{Target: target})
	if got := outputOf(t, native, job); native.Name() != "local" || !strings.HasPrefix(got, "x86_64 ") {
		t.Errorf("%s printed %q", native.Name(), got)
	}
	// The host's ld.so.cache lists a C library for i686 too, which the sysroot's loader must not take.
	got := outputOf(t, openNode(t, "qemu-user", node.Options{Target: target}), job)
	if !strings.HasPrefix(got, "i686 ") || !strings.Contains(got, target.Sysroot) {
		t.Errorf("qemu-user printed %q", got)
	}
}
