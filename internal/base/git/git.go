// Package git reads repositories through the git program.
package git

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
)

// Repository is the directory of a git checkout, or of a bare repository.
type Repository string

// Command is git in the repository, whichever other one the caller's environment names.
func (r Repository) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = string(r)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG_") && !strings.HasPrefix(variable, "GIT_EXEC_PATH=")
	}), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

// Output runs git, and returns what it prints without the last line end.
func (r Repository) Output(ctx context.Context, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := r.Command(ctx, args...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.Join(printable.Lines(strings.Fields(complaint.String())), " "), err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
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
