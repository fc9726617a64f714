package vm

import (
	"os"
	"path/filepath"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/node"
)

func TestVMRunsProgramsFromAnyDirectory(t *testing.T) {
	t.Parallel()
	config := guestConfig(t, "")
	n := bootNode(t, "vm", config)
	testAnyDirectory(t, n, config.Probe)
	t.Run("TryDir", func(t *testing.T) {
		must(t, node.TryDir(t.Context(), n, guestOptions(t, junoGuest), filepath.Join(newDirIn(t, os.Getenv("HOME")), "new")))
	})
}

// testAnyDirectory tries each place that this user can write to.
func testAnyDirectory(t *testing.T, n testNode, program string) {
	for _, parent := range []string{os.Getenv("HOME"), "/root", "/tmp", "/run", "/var", "/var/tmp", "/dev/shm"} {
		if unix.Access(parent, unix.W_OK|unix.X_OK) == nil {
			t.Run(parent, func(t *testing.T) {
				prefix := newPrefix(t, newDirIn(t, parent), program)
				wantToRun(t, n, prefix)
			})
		}
	}
	// The kernel brings its own /root, of mode 0700. This is the same for a user who cannot write to the host's.
	t.Run("below a directory that is private in the guest", func(t *testing.T) {
		parent := t.TempDir()
		must(t, n.guest.asRoot(t.Context(), "mkdir -p -m 700 "+shellescape.Quote(parent)))
		prefix := newPrefix(t, parent, program)
		wantToRun(t, n, prefix)
	})
	t.Run("through a link", func(t *testing.T) {
		prefix, link := newPrefix(t, t.TempDir(), program), filepath.Join(t.TempDir(), "link")
		must(t, os.Symlink(filepath.Dir(prefix), link))
		wantToRun(t, n, filepath.Join(link, filepath.Base(prefix)))
	})
}

// newDirIn makes a directory of mode 0700.
func newDirIn(t *testing.T, parent string) string {
	dir, err := os.MkdirTemp(parent, "mpiport-test, ")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

// newPrefix makes an install that names its own path, as run paths and links do.
func newPrefix(t *testing.T, parent, program string) string {
	prefix := filepath.Join(parent, "a b,c")
	must(t, os.Mkdir(prefix, 0o700))
	must(t, fsutil.CopyFile(program, filepath.Join(prefix, "program")))
	must(t, os.Symlink(filepath.Join(prefix, "program"), filepath.Join(prefix, "link")))
	return prefix
}

func wantToRun(t *testing.T, n node.Node, given string) {
	path, err := n.Provide(t.Context(), given)
	must(t, err)
	if path != given {
		t.Errorf("%s is at %s in the guest", given, path)
	}
	for _, program := range []string{filepath.Join(path, "program"), filepath.Join(path, "link")} {
		if exit, err := n.Run(t.Context(), node.Job{Args: []string{program, "--version"}}); err != nil || exit != (node.Exit{}) {
			t.Errorf("%v, %v", exit, err)
		}
	}
}
