// Package git reads repositories through the git program.
package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/process"
)

// Repository is the directory of a git checkout, or of a bare repository.
type Repository string

// Command is git in the repository, whichever other one the caller's environment names.
func (r Repository) Command(args ...string) process.Command {
	env := process.Env(nil).Without(func(name string) bool {
		return strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_CONFIG_") && name != "GIT_EXEC_PATH"
	}).With(map[string]string{"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"})
	return process.Command{Args: append([]string{"git"}, args...), Dir: string(r), Env: env}
}

// Output runs git, and returns what it prints without the last line end.
func (r Repository) Output(ctx context.Context, args ...string) (string, error) {
	out, err := r.Command(args...).Output(ctx)
	if failed, ok := errors.AsType[*process.Error](err); ok {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.Join(printable.Lines(strings.Fields(failed.Stderr)), " "), failed.Err)
	}
	return strings.TrimSuffix(out, "\n"), err
}

// Commit is one revision of a repository.
type Commit struct {
	Repository Repository
	// ID is the full hash.
	ID string
}

// ReadFile returns a file as the commit has it.
func (c Commit) ReadFile(ctx context.Context, name string) (string, error) {
	return c.Repository.Output(ctx, "cat-file", "blob", c.ID+":"+name)
}
