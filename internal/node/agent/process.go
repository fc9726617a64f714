package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// Exit is how a command ended. After a signal, Code is 128 plus its number, as in a shell.
type Exit struct {
	Code   int
	Signal string
}

const (
	codeCannotRun = 126
	codeNotFound  = 127
	// silence is how long to wait on a pipe that somebody outside the dead job holds open.
	silence = time.Second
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
	if err == nil && command.Inquiry != nil {
		r.inquire(p, *command.Inquiry)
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
		code = codeNotFound
	}
	p.output.Go(func() {
		r.out.send(frame{kind: kindStderr, item: p.item, data: fmt.Appendf(nil, "mpiport: %v\n", err)})
	})
	r.ended(p, Exit{Code: code})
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
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A launcher that signals its own process group must not hit the reaper.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	r.running[cmd.Process.Pid] = p
	r.family.adopt(cmd.Process.Pid)
	return cmd.Process.Release()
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
			_ = source.SetReadDeadline(time.Now().Add(silence))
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
