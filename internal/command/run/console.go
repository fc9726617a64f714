package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/node/agent"
)

func atTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// lendTerminal passes every key on, Ctrl-C too, until restore is called. mixed says that
// some output does not come through the node's terminal, and so still needs its line ends completed.
func lendTerminal(mixed bool) (_ *agent.Terminal, restore func(), err error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return nil, nil, err
	}
	if modes, err := unix.IoctlGetTermios(fd, unix.TCGETS); err == nil && mixed {
		modes.Oflag |= unix.OPOST
		_ = unix.IoctlSetTermios(fd, unix.TCSETS, modes) // it has just taken the other modes
	}
	size := func() agent.Size {
		columns, rows, _ := term.GetSize(fd) // zero is a size that programs know for none
		return agent.Size{Rows: uint16(rows), Columns: uint16(columns)}
	}
	changed, resized, done := make(chan os.Signal, 1), make(chan agent.Size), make(chan struct{})
	signal.Notify(changed, syscall.SIGWINCH)
	go func() {
		for range changed {
			select {
			case resized <- size():
			case <-done:
			}
		}
	}()
	return &agent.Terminal{Size: size(), Resized: resized}, func() {
		signal.Stop(changed)
		close(changed)
		close(done)
		_ = term.Restore(fd, before) // it may have hung up
	}, nil
}

// errNoReader is how a program ends whose reader has gone.
const errNoReader = cli.Status(128 + syscall.SIGPIPE)

// watchOutput gives standard output, and a context that ends when nobody reads that any more.
func watchOutput(ctx context.Context) (_ context.Context, _ io.Writer, release func()) {
	ctx, stop := context.WithCancelCause(ctx)
	// Or we would die at once, with the node still open.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return ctx, watchedOutput(stop), func() { stop(nil) }
}

type watchedOutput context.CancelCauseFunc

func (stop watchedOutput) Write(data []byte) (int, error) {
	n, err := os.Stdout.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		stop(errNoReader)
	} else if err != nil {
		stop(err)
	}
	return n, err
}

// statusOf is the command's result for a job that ran in the context of watchOutput.
func statusOf(ctx context.Context, code int, err error) error {
	if err = cmp.Or(context.Cause(ctx), err); err != nil || code == 0 {
		return err
	}
	return cli.Status(code)
}
