package smoke

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

const (
	// starterName is a script that gives the user's program its arguments and its input.
	starterName   = "start-program"
	inputName     = "program.stdin"
	maxInputBytes = 1 << 30
)

func isSource(program string) bool {
	return slices.Contains([]string{".c", ".upc"}, filepath.Ext(program))
}

func (o Options) checkProgram() error {
	if o.Program == "" {
		if len(o.Arguments) > 0 || o.Stdin != "" {
			return usage.Errorf("arguments and --stdin are for a program of your own; name it with --program FILE")
		}
		return nil
	}
	info, err := os.Stat(o.Program)
	if err != nil {
		return usage.Errorf("--program: %w", err)
	}
	if !info.Mode().IsRegular() || !isSource(o.Program) && !isExecutable(o.Program) {
		return usage.Errorf("--program %s: give a built ELF executable, or a C source file, whose name ends in .c", o.Program)
	}
	if o.Stdin == "" {
		return nil
	}
	switch info, err = os.Stat(o.Stdin); {
	case err != nil:
		return usage.Errorf("--stdin: %w", err)
	case !info.Mode().IsRegular():
		return usage.Errorf("--stdin %s: give a regular file, as each launch reads it anew", o.Stdin)
	case info.Size() > maxInputBytes:
		return usage.Errorf("--stdin %s is over the limit of %d GiB; have the program open it by its path", o.Stdin, maxInputBytes>>30)
	}
	return nil
}

// writeStarter keeps the arguments and the input from the launcher. Launchers take a lone colon for the start
// of another program, some paste words into a shell's line, and Hydra gives up on input that is read slowly.
func (s *session) writeStarter(dir string) error {
	if len(s.Arguments) == 0 && s.Stdin == "" {
		return nil
	}
	script := "#!/bin/sh\n"
	if s.Stdin != "" {
		if err := copyAs(s.Stdin, filepath.Join(dir, inputName), 0o644); err != nil {
			return usage.Errorf("--stdin: %w", err)
		}
		rank := "0"
		for _, name := range slices.Backward(s.launcher.RankVariables()) {
			rank = fmt.Sprintf("${%s:-%s}", name, rank)
		}
		script += fmt.Sprintf("if [ \"%s\" = 0 ]; then exec <\"${0%%/*}/%s\"; else exec </dev/null; fi\n", rank, inputName)
	}
	script += strings.TrimSpace(`exec "$1" `+shellescape.QuoteCommand(s.Arguments)) + "\n"
	return fsutil.WriteFile(filepath.Join(dir, starterName), []byte(script), 0o755)
}

func copyAs(from, to string, mode os.FileMode) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := fsutil.CopyFile(from, to); err != nil {
		return err
	}
	return os.Chmod(to, mode)
}

func (s *session) programCommand() []string {
	program := filepath.Join(s.nodePrograms, programTest)
	if len(s.Arguments) == 0 && s.Stdin == "" {
		return []string{program}
	}
	return []string{filepath.Join(s.nodePrograms, starterName), program}
}

// runProgram checks start-up first: the user's program cannot tell us of a bad launch.
func (s *session) runProgram(ctx context.Context) (Case, error) {
	transport := s.soleTransport()
	if s.otherMPI != "" {
		c := Case{Case: result.Case{Transport: transport.Name, Emulated: s.Node.Emulated()}}
		c.fail(result.Launch, s.otherMPI)
		c.Log = filepath.Join(s.WorkDir, "compile.log")
		return c, nil
	}
	perNode := s.programPerNode()
	cases, err := s.runSteps(ctx, transport, perNode, stepsFor([]string{startupTest}, transport))
	if err != nil {
		return Case{}, err
	}
	c := cases[0]
	if c.Verdict == result.Fail {
		return c, nil
	}
	var output excerpt
	job := s.job(s.withProgramLibraries(transport), perNode, s.programCommand())
	heard := s.accusing(&output, perNode)
	end, err := s.launch(ctx, programTest, job, heard)
	c.Log = end.log
	if !end.clean() {
		c.fail(end.failure(), end.String())
		c.output, c.Hosts = output.lines(), s.blamedHosts(heard)
	}
	left := end.aftermathOf(c)
	c.Rerun, c.Postmortem = left.Rerun, left.Postmortem
	return c, err
}

func (s *session) accusing(l listener, perNode int) *accusing {
	return &accusing{l, witnesses{places: s.places(perNode), accusations: s.Recipe.Blame.Patterns}}
}

// blamedHosts is the one that the launcher names, or else the job's only host.
func (s *session) blamedHosts(heard *accusing) []string {
	if heard.accused != "" {
		return []string{heard.accused}
	}
	if len(s.hosts) == 1 {
		return s.hosts
	}
	return nil
}
