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
	// input and terminal are nil unless it has them.
	input    chan []byte
	terminal *os.File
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
	path, err := r.lookPath(args[0])
	if err != nil {
		return err
	}
	// A launcher that signals its own process group must not hit the reaper.
	cmd := &exec.Cmd{Path: path, Args: args, Env: r.env, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	files, err := r.connect(p, command, cmd)
	for _, file := range files {
		defer file.Close()
	}
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.running[cmd.Process.Pid] = p
	r.descendants.record(cmd.Process.Pid)
	return cmd.Process.Release()
}

// connect gives a command its input and outputs, and returns the files to close once it has started.
func (r *reaper) connect(p *process, command startMessage, cmd *exec.Cmd) (files []*os.File, err error) {
	keep := func(file *os.File, failure error) *os.File {
		files, err = append(files, file), errors.Join(err, failure)
		return file
	}
	if t := command.Terminal; t != nil {
		terminal := keep(r.openTerminal(p, t.Size))
		cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
		if !t.Unclaimed {
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		}
		return files, err
	}
	cmd.Stdout = keep(r.pipe(p, kindStdout))
	if cmd.Stderr = cmd.Stdout; !command.OneOutput {
		cmd.Stderr = keep(r.pipe(p, kindStderr))
	}
	if command.Input {
		cmd.Stdin = keep(r.inputPipe(p))
	}
	return files, err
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
	if err == nil {
		r.pump(p, k, source)
	}
	return sink, err
}

func (r *reaper) pump(p *process, k kind, source *os.File) {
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
