package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Exit is how a command ended. After a signal, Code is 128 plus its number, as in a shell.
type Exit struct {
	Code   int    `json:"Code"`
	Signal string `json:"Signal"`
	// NotStarted says why the command could not be started. It is left out otherwise, and older agents never send it.
	NotStarted string `json:"NotStarted,omitempty"`
}

const (
	codeCannotRun = 126
	// CodeNotFound is a shell's status for a missing program.
	CodeNotFound = 127
	// drainTimeout is how long to wait on a pipe that somebody outside the dead job holds open.
	drainTimeout = time.Second
)

// process is a command that the driver asked for.
type process struct {
	item   uint32
	main   bool
	output sync.WaitGroup
}

func (r *reaper) start(f frame) {
	var command startMessage
	err := json.Unmarshal(f.data, &command)
	p := &process{item: f.item, main: command.Main}
	if err == nil && command.Query != nil {
		r.query(p, *command.Query)
		return
	}
	if err == nil {
		err = r.spawn(p, command)
	}
	if err == nil {
		return
	}
	code := codeCannotRun
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		code = CodeNotFound
	}
	p.output.Go(func() {
		r.out.send(frame{kind: kindStderr, item: p.item, data: fmt.Appendf(nil, "mpiport: %v\n", err)})
	})
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // The driver knows the program's name.
	}
	r.ended(p, Exit{Code: code, NotStarted: err.Error()})
}

func (r *reaper) spawn(p *process, command startMessage) error {
	args := splitWords(command.Args)
	if len(args) == 0 {
		return errors.New("no command to run")
	}
	stdout, err := r.pipe(p, kindStdout)
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr := stdout
	if !command.OneOutput {
		if stderr, err = r.pipe(p, kindStderr); err != nil {
			return err
		}
		defer stderr.Close()
	}
	path, err := r.lookPath(args[0])
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: path, Args: args, Env: r.env, Stdout: stdout, Stderr: stderr}
	// A launcher that signals its own process group must not hit the reaper.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.running[cmd.Process.Pid] = p
	r.descendants.record(cmd.Process.Pid)
	return cmd.Process.Release()
}

// getenv reads the job's environment, in which the last pair of a name counts.
func (r *reaper) getenv(name string) string {
	for _, pair := range slices.Backward(r.env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// lookPath searches the job's PATH, whereas package exec would search our own.
func (r *reaper) lookPath(program string) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	for _, dir := range filepath.SplitList(r.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

// pipe returns a file whose contents go to the driver.
func (r *reaper) pipe(p *process, k kind) (*os.File, error) {
	source, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.output.Go(func() {
		defer source.Close()
		buffer := make([]byte, chunkBytes)
		for {
			wasDead := isClosed(r.dead)
			_ = source.SetReadDeadline(time.Now().Add(drainTimeout))
			n, err := source.Read(buffer)
			if n > 0 {
				r.out.send(frame{kind: k, item: p.item, data: buffer[:n]})
			} else if wasDead || !errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
		}
	})
	return sink, nil
}

// ended reports a command's exit after the last of its output, as ssh does.
func (r *reaper) ended(p *process, exit Exit) {
	r.over = r.over || p.main
	r.pumps.Go(func() {
		p.output.Wait()
		r.out.send(frame{kind: kindExit, item: p.item, data: encode(exit)})
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: signalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}

func signalName(sig syscall.Signal) string {
	names := map[syscall.Signal]string{
		syscall.SIGHUP: "SIGHUP", syscall.SIGINT: "SIGINT", syscall.SIGQUIT: "SIGQUIT", syscall.SIGILL: "SIGILL",
		syscall.SIGTRAP: "SIGTRAP", syscall.SIGABRT: "SIGABRT", syscall.SIGBUS: "SIGBUS", syscall.SIGFPE: "SIGFPE",
		syscall.SIGKILL: "SIGKILL", syscall.SIGUSR1: "SIGUSR1", syscall.SIGSEGV: "SIGSEGV", syscall.SIGUSR2: "SIGUSR2",
		syscall.SIGPIPE: "SIGPIPE", syscall.SIGALRM: "SIGALRM", syscall.SIGTERM: "SIGTERM", syscall.SIGXCPU: "SIGXCPU",
		syscall.SIGXFSZ: "SIGXFSZ", syscall.SIGSYS: "SIGSYS",
	}
	if name, known := names[sig]; known {
		return name
	}
	return fmt.Sprintf("SIG%d", sig)
}
