package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/build/jobserver"
)

// command is one step's program.
type command struct {
	step, dir string
	args      []string
	// env is laid over the cell's environment.
	env []string
}

// watchdog runs a command in a process group that dies when descriptor 5 closes.
// So nothing goes on writing to a tree after its lock is gone, even if we are killed.
const watchdog = `(read -r _ <&5; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 5<&-`

// run runs a command with its output in the step's log. A command that fails gives a *result.StepError.
func (c *cell) run(ctx context.Context, cmd command) error {
	log, err := os.OpenFile(c.logPath(cmd.step), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := fmt.Fprintf(log, "$ cd %s && %s\n", shellescape.Quote(cmd.dir), shellescape.QuoteCommand(cmd.args)); err != nil {
		return err
	}
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer held.Close()

	env := slices.Concat(c.env, cmd.env)
	if cmd.args[0] == "make" {
		env = append(env, "MAKEFLAGS="+jobserver.MakeFlags)
	}
	child := process.Command{
		Args: append([]string{"/bin/sh", "-c", watchdog, "mpiport-" + cmd.step}, cmd.args...),
		Dir:  cmd.dir, Env: env, Stdout: log, Stderr: log, Group: true,
	}.Cmd(ctx)
	child.ExtraFiles = append(c.Jobs.Files(), watched)
	if err := child.Start(); err != nil {
		return err
	}
	err = child.Wait()
	_ = syscall.Kill(-child.Process.Pid, syscall.SIGKILL) // the watchdog is still there, so the group is still ours

	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &exit):
		return c.explain(cmd, exit)
	}
	return err
}

func (c *cell) logPath(step string) string { return filepath.Join(c.logs, step+".log") }

// writeReopenScript writes a script that opens a shell where the command ran, with its environment.
func (c *cell) writeReopenScript(cmd command) (string, error) {
	var script strings.Builder
	fmt.Fprintf(&script, `#!/bin/sh
# Opens a shell at the %s step. Arguments go to that shell, as in -c 'eval "$STEP"'.
cd %s || exit
# What is done by hand here is not trusted: the next build starts again from configure.
rm -f %s
STEP=%s
printf '%%s\n' "The step was: $STEP" 'Run it again with: eval "$STEP"' >&2
exec env -i TERM="${TERM:-dumb}" STEP="$STEP" \
`, cmd.step, shellescape.Quote(cmd.dir), shellescape.Quote(c.statePath()), shellescape.Quote(shellescape.QuoteCommand(cmd.args)))
	for _, variable := range slices.Concat(c.env, cmd.env) {
		fmt.Fprintf(&script, "  %s \\\n", shellescape.Quote(variable))
	}
	script.WriteString(`  "$(command -v bash || echo /bin/sh)" "$@"` + "\n")
	path := filepath.Join(c.logs, "reopen-"+cmd.step+".sh")
	return path, os.WriteFile(path, []byte(script.String()), 0o777)
}
