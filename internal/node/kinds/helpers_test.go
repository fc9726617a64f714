package kinds_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
)

func openNode(t *testing.T, spec string, o node.Options) node.Node {
	t.Helper()
	n, err := kinds.Open(t.Context(), nodespec.MustParse(spec), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := n.Close(); err != nil {
			t.Error(err)
		}
	})
	return n
}

// outputOf runs a job that must succeed.
func outputOf(t *testing.T, n node.Node, job node.Job) string {
	t.Helper()
	var output bytes.Buffer
	job.Output, job.Timeout = &output, 2*time.Minute
	if exit, err := n.Run(t.Context(), job); err != nil || exit != (node.Exit{}) {
		t.Fatalf("%q: %+v, %v\n%s", job.Args, exit, err, &output)
	}
	return strings.TrimSpace(output.String())
}

func script(text string, args ...string) node.Job {
	return node.Job{Args: append([]string{"sh", "-c", text, "sh"}, args...)}
}

// publicDir is a temporary directory that an ordinary user can read too.
func publicDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, path := range []string{filepath.Dir(dir), dir} {
		if err := os.Chmod(path, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func compileC(t *testing.T, compiler, source string) string {
	t.Helper()
	program := filepath.Join(publicDir(t), strings.TrimSuffix(source, ".c"))
	args := []string{"-o", program, filepath.Join("testdata", source)}
	if output, err := exec.Command(testenv.Need(t, compiler), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// foreignTarget returns an architecture that this machine cannot run, and its compiler.
func foreignTarget(t *testing.T) (node.Target, string) {
	t.Helper()
	target := node.Target{Arch: "aarch64", Loader: "/lib/ld-linux-aarch64.so.1", Emulator: node.Emulator{Arch: "aarch64", CPU: "cortex-a57"}}
	if runtime.GOARCH == "arm64" {
		target = node.Target{Arch: "x86_64", Loader: "/lib64/ld-linux-x86-64.so.2", Emulator: node.Emulator{Arch: "x86_64"}}
	}
	target.Sysroot = "/usr/" + target.Arch + "-linux-gnu"
	testenv.Need(t, "qemu-"+target.Arch+"-static")
	return target, testenv.Need(t, target.Arch+"-linux-gnu-gcc")
}
