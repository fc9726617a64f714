package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// debugNode keeps a debugged job off the virtual machine, which has no debugger.
func debugNode(ctx context.Context, w *workspace.Workspace, c *pipeline.Cell, asked nodespec.Spec) (nodespec.Spec, error) {
	switch {
	case asked.Kind == nodespec.VM:
		return asked, usage.Errorf("--gdb needs a debugger on the node, and the virtual machine has none; use --on qemu-user or a real node")
	case asked.Kind == nodespec.Default && !w.RunsHere(ctx, c.Platform):
		return nodespec.Parse(string(nodespec.QEMUUser))
	}
	return asked, nil
}

// startInDebugger is the starter's part for the rank that is debugged. gdb is that rank's own child or
// parent, so that it has the launcher's descriptors and needs no leave to attach.
func (t *target) startInDebugger(ctx context.Context, host string, c *pipeline.Cell, terminal bool) (string, error) {
	attach, needs := `<"$console"`, []string{}
	var gdb []string
	if terminal {
		// Ctrl-C reaches only the session whose controlling terminal it is typed at.
		attach, needs, gdb = `<>"$console" >&0 2>&0`, []string{"setsid"}, []string{"setsid", "--wait", "--ctty"}
	}
	if t.kind() != nodespec.QEMUUser {
		needs = append(needs, "gdb")
		if found, err := t.hostHas(ctx, host, needs...); err != nil || !found {
			return "", cmp.Or(err, usage.Errorf("--gdb needs %s on the PATH of %s; install what is missing, or load its --module", strings.Join(needs, " and "), host))
		}
		return fmt.Sprintf(`exec %s --args "$@" %s`, shellescape.QuoteCommand(append(gdb, "gdb", "-q", "-return-child-result", "-ex", "start")), attach), nil
	}
	library := filepath.Join(t.Prefix, t.Parts.Library)
	path, err := postmortem.FindDebugger(ctx, t.Env, library)
	if err != nil {
		return "", usage.Errorf("--gdb: %w", err)
	}
	gdb = slices.Concat(gdb, []string{path, "-q"}, postmortem.EmulatedArguments(t.w.Target(ctx, c.Platform).Sysroot, t.LibraryDir()))
	// QEMU waits on the socket, which only this user can reach. The rank's own children must not.
	return fmt.Sprintf(`QEMU_GDB=$scratch/gdb QEMU_UNSET_ENV=QEMU_GDB "$@" </dev/null &
until [ -S "$scratch/gdb" ]; do kill -0 $! || exit; sleep 0.1; done
%s -ex "target remote $scratch/gdb" -ex 'tbreak main' -ex continue "$1" %s
wait $!`, shellescape.QuoteCommand(gdb), attach), nil
}
