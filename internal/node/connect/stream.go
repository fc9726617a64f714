package connect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/node/agent"
)

const (
	exitGrace = 5 * time.Second
	tailBytes = 4096
	tailLines = 4
)

// Stream is the standard input and output of a program such as ssh.
// At its end, Read gives what the program wrote to standard error.
type Stream struct {
	cmd      *exec.Cmd
	in, out  *os.File
	buffered *bufio.Reader
	stderr   tail
	exited   <-chan struct{}
	grace    time.Duration
}

// Start starts cmd. Once the stream is closed it has grace to end by itself, and as long again after SIGTERM.
func Start(cmd *exec.Cmd, grace time.Duration) (*Stream, error) {
	theirIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		in.Close()
		return nil, err
	}
	defer theirOut.Close()
	s := &Stream{cmd: cmd, in: in, out: out, grace: grace}
	s.buffered = bufio.NewReader(out)
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	if cmd.Stderr == nil {
		cmd.Stderr = io.Discard
	}
	cmd.Stderr = io.MultiWriter(&s.stderr, cmd.Stderr)
	cmd.WaitDelay = 100 * time.Millisecond // An ssh control master keeps standard error open.
	if cmd.SysProcAttr == nil {
		// Ctrl-C must not cut the stream before the far end has cleaned up.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	if s.exited, err = StartWithPdeathsig(cmd); err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	return s, nil
}

// StartWithPdeathsig starts cmd from a thread that lasts as long as it does, since a Pdeathsig
// comes when the starting thread ends. Once exited is closed, cmd has its ProcessState.
func StartWithPdeathsig(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	started, done := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(done)
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
		}
	}()
	return done, <-started
}

// Await reads up to a line that starts with prefix, and returns the rest of it.
// A program that never gets that far is interrupted, and the stream closed.
func (s *Stream) Await(ctx context.Context, prefix string) (string, error) {
	keep := context.AfterFunc(ctx, func() { _ = s.out.SetReadDeadline(time.Now()) })
	rest, err := agent.SkipTo(s.buffered, prefix)
	err = s.explain(err)
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		go s.interrupt()
		s.Close()
	}
	return rest, err
}

// interrupt repeats itself, since salloc goes on waiting if the signal finds it between two calls.
func (s *Stream) interrupt() {
	for ended := false; !ended; ended = s.endsWithin(300 * time.Millisecond) {
		_ = s.cmd.Process.Signal(syscall.SIGINT)
	}
}

func (s *Stream) Write(p []byte) (int, error) { return s.in.Write(p) }

func (s *Stream) Read(p []byte) (int, error) {
	n, err := s.buffered.Read(p)
	return n, s.explain(err)
}

func (s *Stream) explain(err error) error {
	if !errors.Is(err, io.EOF) || !s.endsWithin(exitGrace) {
		return err
	}
	if said := s.stderr.String(); said != "" {
		return errors.New(said)
	}
	return fmt.Errorf("%s ended: %s", filepath.Base(s.cmd.Args[0]), s.cmd.ProcessState)
}

func (s *Stream) endsWithin(d time.Duration) bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// Close ends the program.
func (s *Stream) Close() error {
	s.in.Close()
	for _, sig := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !s.endsWithin(s.grace) {
			_ = s.cmd.Process.Signal(sig)
		}
	}
	return s.out.Close()
}

// Exited reports whether the program ends soon, and not by a signal.
func (s *Stream) Exited() bool { return s.endsWithin(exitGrace) && s.cmd.ProcessState.Exited() }

// tail keeps the last lines that are written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-tailBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(string(t.text), func(r rune) bool { return r == '\n' || r == '\r' })
	return strings.Join(lines[max(0, len(lines)-tailLines):], "; ")
}
