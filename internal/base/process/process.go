// Package process runs programs on this machine.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Command is a program to run.
type Command struct {
	Args []string
	Dir  string
	// Env is its whole environment, and its PATH is the one that finds the program.
	Env            Env
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Group gives it a process group of its own, which is killed whole when the context ends.
	Group bool
}

// Error is a program that failed, or could not be started.
type Error struct {
	Program string
	// Stderr is what it printed there, unless the command took that itself.
	Stderr string
	Err    error
}

func (e *Error) Error() string { return e.Program + ": " + e.Message() }

func (e *Error) Unwrap() error { return e.Err }

// Message is what the program said, or else how it ended.
func (e *Error) Message() string { return cmp.Or(strings.TrimSpace(e.Stderr), e.Err.Error()) }

// Exited reports whether err is of a program that ran to its end and failed, and not of one that was missing or killed.
func Exited(err error) bool {
	exit, ran := errors.AsType[*exec.ExitError](err)
	return ran && exit.Exited()
}

// pipeTimeout bounds the wait for descendants that keep a killed program's pipes open.
const pipeTimeout = 5 * time.Second

// Cmd prepares the command, for callers that talk to it while it runs.
func (c Command) Cmd(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	if !strings.Contains(c.Args[0], "/") {
		cmd.Path, cmd.Err = c.Env.LookPath(c.Args[0])
	}
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr
	if c.Group {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		cmd.WaitDelay = pipeTimeout
	}
	return cmd
}

// Run waits for the program. The error is the context's, if that has ended, or else an *Error.
func (c Command) Run(ctx context.Context) error {
	var stderr bytes.Buffer
	if c.Stderr == nil {
		c.Stderr = &stderr
	}
	err := c.Cmd(ctx).Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return &Error{Program: c.Args[0], Stderr: stderr.String(), Err: err}
}

// Output is Run that returns standard output, of a failed program too.
func (c Command) Output(ctx context.Context) (string, error) {
	var stdout strings.Builder
	c.Stdout = &stdout
	err := c.Run(ctx)
	return stdout.String(), err
}

// CombinedOutput is Output with standard error mixed in.
func (c Command) CombinedOutput(ctx context.Context) (string, error) {
	var both strings.Builder
	c.Stdout, c.Stderr = &both, &both
	err := c.Run(ctx)
	return both.String(), err
}
