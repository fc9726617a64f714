package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
)

const (
	// starterName is a script that gives the user's program its arguments and its input.
	starterName   = "start-program"
	inputName     = "program.stdin"
	maxInputBytes = 1 << 30
)

// Program is the user's own: C source or a built executable. Its Path is empty if there is none.
type Program struct {
	Path string
	// Arguments are for every rank, and the file Stdin for rank 0.
	Arguments []string
	Stdin     string
}

// IsSource reports whether it has to be compiled.
func (p Program) IsSource() bool {
	return slices.Contains([]string{".c", ".upc"}, filepath.Ext(p.Path))
}

// Check returns a usage error for a program that no install could run.
func (p Program) Check() error {
	if p.Path == "" {
		if len(p.Arguments) > 0 || p.Stdin != "" {
			return usage.Errorf("arguments and --stdin are for a program of your own; name it with --program FILE")
		}
		return nil
	}
	info, err := os.Stat(p.Path)
	if err != nil {
		return usage.Errorf("--program: %w", err)
	}
	if !info.Mode().IsRegular() || !p.IsSource() && !isExecutable(p.Path) {
		return usage.Errorf("--program %s: give a built ELF executable, or a C source file, whose name ends in .c", p.Path)
	}
	if p.Stdin == "" {
		return nil
	}
	switch info, err = os.Stat(p.Stdin); {
	case err != nil:
		return usage.Errorf("--stdin: %w", err)
	case !info.Mode().IsRegular():
		return usage.Errorf("--stdin %s: give a regular file, as each launch reads it anew", p.Stdin)
	case info.Size() > maxInputBytes:
		return usage.Errorf("--stdin %s is over the limit of %d GiB; have the program open it by its path", p.Stdin, maxInputBytes>>30)
	}
	return nil
}

// CheckArch refuses an executable that cannot run where the install does.
func (p Program) CheckArch(b *Testbed) error {
	if p.Path == "" || p.IsSource() || !b.Parts.OtherArch(p.Path) {
		return nil
	}
	theirs, _ := install.Inspect(p.Path)
	return usage.Errorf("--program %s is for the architecture %s, and the MPI in %s is for %s; build it with that MPI, or give its source",
		p.Path, theirs, b.Prefix, b.Parts.Arch)
}

// Build puts the program into the testbed's ProgramDir. It calls compile for source, and copies an executable.
func (p Program) Build(b *Testbed, compile func(source, output string) (*CompileError, error)) error {
	if err := p.writeStarter(b); err != nil {
		return err
	}
	if !p.IsSource() {
		return p.copyExecutable(b)
	}
	source, err := filepath.Abs(p.Path)
	if err != nil {
		return err
	}
	failed, err := compile(source, filepath.Join(b.ProgramDir(), result.ProgramTest))
	if failed != nil {
		// Not wrapped: a CompileError would blame the MPI.
		return usage.Errorf("--program %s does not compile:\n%s\nAll of it is in %s", p.Path, failed.Error(), failed.Log)
	}
	return err
}

// writeStarter keeps the arguments and the input from the launcher. Launchers take a lone colon for the start
// of another program, some paste words into a shell's line, and Hydra gives up on input that is read slowly.
func (p Program) writeStarter(b *Testbed) error {
	if len(p.Arguments) == 0 && p.Stdin == "" {
		return nil
	}
	script := "#!/bin/sh\n"
	if p.Stdin != "" {
		if err := copyAs(p.Stdin, filepath.Join(b.ProgramDir(), inputName), 0o644); err != nil {
			return usage.Errorf("--stdin: %w", err)
		}
		rank := "0"
		for _, name := range slices.Backward(b.Launcher.RankVariables()) {
			rank = fmt.Sprintf("${%s:-%s}", name, rank)
		}
		script += fmt.Sprintf("if [ \"%s\" = 0 ]; then exec <\"${0%%/*}/%s\"; else exec </dev/null; fi\n", rank, inputName)
	}
	script += strings.TrimSpace(`exec "$1" `+shellescape.QuoteCommand(p.Arguments)) + "\n"
	return fsutil.WriteFile(filepath.Join(b.ProgramDir(), starterName), []byte(script), 0o755)
}

// Job starts the built program. The caller adds the ranks and the transport.
func (p Program) Job(b *Testbed) Job {
	job := Job{Name: result.ProgramTest, Command: []string{filepath.Join(b.NodePrograms, result.ProgramTest)}, Env: map[string]string{}}
	if len(p.Arguments) > 0 || p.Stdin != "" {
		job.Command = slices.Insert(job.Command, 0, filepath.Join(b.NodePrograms, starterName))
	}
	if !p.IsSource() {
		// An executable may name no directory for the install's libraries or its own.
		job.Env["LD_LIBRARY_PATH"] = b.LibraryPath(filepath.Join(b.NodePrograms, programLibraries))
	}
	return job
}
