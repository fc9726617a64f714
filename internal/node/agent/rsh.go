package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
)

const (
	socketVariable = "MPIPORT_RSH_SOCKET"
	// CodeUnreachable is ssh's exit status for a fault of its own.
	CodeUnreachable = 255
	// These options of ssh's take a value.
	optionsWithValue = "BbcDEeFIiJLlmOoPpQRSWw"
)

// remoteShell is what a launcher runs in place of ssh. The reaper passes the
// call to the driver, who starts the command under the other host's reaper.
func remoteShell(args []string) int {
	code, err := relay(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", remoteShellName, err)
		return CodeUnreachable
	}
	return code
}

func relay(args []string) (int, error) {
	host, command, err := parseRemoteShell(args)
	if err != nil {
		return 0, err
	}
	fd, err := newSocket()
	if err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: os.Getenv(socketVariable)})
	}
	if err != nil {
		return 0, fmt.Errorf("reach the job through $%s: %w", socketVariable, err)
	}
	socket := os.NewFile(uintptr(fd), "socket")
	(&sender{w: socket}).send(frame{kind: kindCall, data: joinWords(host, command)})
	for f := range readFrames(socket) {
		switch f.kind {
		case kindStdout:
			_, _ = os.Stdout.Write(f.data)
		case kindStderr:
			_, _ = os.Stderr.Write(f.data)
		case kindExit:
			var exit Exit
			err := json.Unmarshal(f.data, &exit)
			return exit.Code, err
		}
	}
	return 0, errors.New("the job has ended")
}

// parseRemoteShell reads arguments as ssh does: options may stand on either side of the host.
func parseRemoteShell(args []string) (host, command string, err error) {
	if args = skipOptions(args); len(args) > 0 {
		host, args = args[0][strings.LastIndexByte(args[0], '@')+1:], skipOptions(args[1:])
	}
	if len(args) == 0 {
		return "", "", fmt.Errorf("usage: %s [OPTION...] HOST COMMAND", remoteShellName)
	}
	return host, strings.Join(args, " "), nil
}

func skipOptions(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		if option == "--" {
			break
		}
		if strings.IndexAny(option, optionsWithValue) == len(option)-1 && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}

// Package net is avoided: it would link the C library into a static program.
func newSocket() (int, error) {
	return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

// rshServer is the reaper's end of the remote shell.
type rshServer struct {
	out     *sender
	mu      sync.Mutex
	callers map[uint32]*caller
}

func (s *rshServer) listen(path string) error {
	fd, err := newSocket()
	if err == nil {
		err = syscall.Bind(fd, &syscall.SockaddrUnix{Name: path})
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil // Another host of the job shares this directory, and takes the calls.
	}
	if err == nil {
		err = syscall.Listen(fd, syscall.SOMAXCONN)
	}
	if err != nil {
		return fmt.Errorf("listen on %s: %w", path, err)
	}
	go func() {
		for item := uint32(1); ; item++ {
			conn, _, err := syscall.Accept4(fd, syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK)
			if err == nil {
				go s.connect(item, os.NewFile(uintptr(conn), "caller"))
			} else if !errors.Is(err, syscall.EINTR) && !errors.Is(err, syscall.ECONNABORTED) {
				syscall.Close(fd)
				return
			}
		}
	}()
	return nil
}

func (s *rshServer) connect(item uint32, socket io.ReadWriteCloser) {
	defer socket.Close()
	call, err := readFrame(socket)
	if err != nil {
		return
	}
	c := &caller{more: make(chan struct{}, 1)}
	s.mu.Lock()
	s.callers[item] = c
	s.mu.Unlock()
	s.out.send(frame{kind: kindCall, item: item, data: call.data})
	c.deliver(&sender{w: socket})
}

func (s *rshServer) answer(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.callers[f.item]; c != nil {
		c.add(f)
	}
	if f.kind == kindExit {
		delete(s.callers, f.item)
	}
}

// caller queues a call's answers, so that a launcher that does not read cannot stall the reaper.
type caller struct {
	mu      sync.Mutex
	waiting []frame
	more    chan struct{}
}

func (c *caller) add(f frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, f)
	select {
	case c.more <- struct{}{}:
	default:
	}
}

func (c *caller) deliver(to *sender) {
	for range c.more {
		c.mu.Lock()
		frames := c.waiting
		c.waiting = nil
		c.mu.Unlock()
		for _, f := range frames {
			if to.send(f); f.kind == kindExit {
				return
			}
		}
	}
}
