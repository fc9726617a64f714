package kinds_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/kinds/qemuuser"
)

func TestQEMUUserRunsProgramsThatStartPrograms(t *testing.T) {
	target, compiler := foreignTarget(t)
	program := compileC(t, compiler, "machine.c")
	var progress bytes.Buffer
	n := openNode(t, "", node.Options{Target: target, Progress: &progress})
	if n.Name() != "qemu-user" || !n.Emulated() || !strings.Contains(progress.String(), "Falling back to qemu-user, because") {
		t.Errorf("opened %s, saying %q", n.Name(), &progress)
	}
	got := outputOf(t, n, node.Job{Args: []string{program, "again"}})
	if want := fmt.Sprintf("%s %d ", target.Arch, os.Getuid()); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQEMUUserNamesWhatIsMissing(t *testing.T) {
	noLibrary, _ := foreignTarget(t)
	noLibrary.Sysroot = t.TempDir()
	_, err := kinds.Open(t.Context(), nodespec.MustParse("qemu-user"), node.Options{Target: noLibrary})
	if err == nil || !strings.Contains(err.Error(), "mpiport doctor --install") || qemuuser.BinfmtReady(noLibrary) {
		t.Errorf("got %v", err)
	}
}

// This test runs itself again as root of a user namespace, whose handlers are not the host's.
func TestRegisterBinfmt(t *testing.T) {
	const variable, binfmtDir = "MPIPORT_TEST_IN_NAMESPACE", "/proc/sys/fs/binfmt_misc"
	target, compiler := foreignTarget(t)
	if os.Getenv(variable) == "" {
		if err := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "binfmt_misc", "x", binfmtDir).Run(); err != nil {
			testenv.Lacks(t, "a private binfmt_misc needs Linux 6.7 and user namespaces: %v", err)
		}
		cmd := exec.Command("unshare", "--map-root-user", "--mount", os.Args[0], "-test.v", "-test.run=^TestRegisterBinfmt$")
		cmd.Env = append(os.Environ(), variable+"=1")
		if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	// Mounted, it hides any handler of the host's.
	if err := syscall.Mount("x", binfmtDir, "binfmt_misc", 0, ""); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		t.Fatal(err)
	}
	if _, err := kinds.Open(t.Context(), nodespec.MustParse("qemu-user"), node.Options{Target: target}); err == nil || !strings.Contains(err.Error(), "mpiport doctor --install") {
		t.Fatalf("with no handler to be had: %v", err)
	}
	if err := syscall.Unmount(binfmtDir, 0); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := qemuuser.RegisterBinfmt(t.Context(), target); err != nil || !qemuuser.BinfmtReady(target) {
			t.Fatalf("not ready after registering: %v", err)
		}
	}
	got := outputOf(t, openNode(t, "qemu-user", node.Options{Target: target}), node.Job{Args: []string{compileC(t, compiler, "machine.c")}})
	if !strings.HasPrefix(got, target.Arch) {
		t.Errorf("got %q", got)
	}
}
