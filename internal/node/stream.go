package node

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
	exitPatience = 5 * time.Second
	tailBytes    = 4096
	tailLines    = 4
)

// stream is the standard input and output of a program such as ssh.
// At its end, Read gives what the program complained of.
type stream struct {
	cmd        *exec.Cmd
	in, out    *os.File
	buffered   *bufio.Reader
	complaints tail
	exited     chan struct{}
	// patience is how long the program may take to end, first by itself and then after SIGTERM.
	patience time.Duration
}

func startStream(cmd *exec.Cmd, patience time.Duration) (*stream, error) {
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
	s := &stream{cmd: cmd, in: in, out: out, exited: make(chan struct{}), patience: patience}
	s.buffered = bufio.NewReader(out)
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	if cmd.Stderr == nil {
		cmd.Stderr = io.Discard
	}
	cmd.Stderr = io.MultiWriter(&s.complaints, cmd.Stderr)
	cmd.WaitDelay = 100 * time.Millisecond // An ssh control master keeps standard error open.
	if cmd.SysProcAttr == nil {
		// Ctrl-C must not cut the stream before the far end has cleaned up.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	started := make(chan error)
	go s.run(started)
	if err := <-started; err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	return s, nil
}

func (s *stream) run(started chan<- error) {
	// A Pdeathsig comes when the starting thread ends, so that thread must last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(s.exited)
	err := s.cmd.Start()
	if started <- err; err == nil {
		_ = s.cmd.Wait() // Read reports it.
	}
}

// await reads up to a line that starts with prefix, and returns the rest of it.
// A program that never gets that far is interrupted, and the stream closed.
func (s *stream) await(ctx context.Context, prefix string) (string, error) {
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
func (s *stream) interrupt() {
	for ended := false; !ended; ended = s.endsWithin(300 * time.Millisecond) {
		_ = s.cmd.Process.Signal(syscall.SIGINT)
	}
}

func (s *stream) Write(p []byte) (int, error) { return s.in.Write(p) }

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.buffered.Read(p)
	return n, s.explain(err)
}

func (s *stream) explain(err error) error {
	if !errors.Is(err, io.EOF) || !s.endsWithin(exitPatience) {
		return err
	}
	if said := s.complaints.String(); said != "" {
		return errors.New(said)
	}
	return fmt.Errorf("%s ended: %s", filepath.Base(s.cmd.Args[0]), s.cmd.ProcessState)
}

func (s *stream) endsWithin(d time.Duration) bool {
	select {
	case <-s.exited:
		return true
	case <-time.After(d):
		return false
	}
}

func (s *stream) Close() error {
	s.in.Close()
	for _, sig := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !s.endsWithin(s.patience) {
			_ = s.cmd.Process.Signal(sig)
		}
	}
	return s.out.Close()
}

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
