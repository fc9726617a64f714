// Package helper runs parts of a probe in copies of the running program, so
// that a trap, a hang or a change of user costs only that copy.
package helper

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const roleVariable = "MPIPROBE_HELPER"

// Serve does nothing unless this process is a helper in the role. Then it
// answers requests until its input closes, and exits. Call it from init, so that
// any program that imports the probes can be its own helper.
func Serve[Request, Reply any](role string, answer func(Request) Reply) {
	if os.Getenv(roleVariable) != role {
		return
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // a helper may be meant to die
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request Request
		if in.Decode(&request) != nil || out.Encode(answer(request)) != nil {
			os.Exit(0)
		}
	}
}

// Child is a running helper.
type Child struct {
	ctx    context.Context
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	stderr bytes.Buffer
	wait   func() error
}

// Died is the error of a helper that ended without an answer.
type Died struct{ How string }

func (d *Died) Error() string { return "the helper process died: " + d.How }

// Trapped reports whether the CPU refused an instruction.
func (d *Died) Trapped() bool {
	for _, sign := range []string{"illegal instruction", "segmentation", "SIGSEGV", "invalid memory address", "unexpected fault address"} {
		if strings.Contains(d.How, sign) {
			return true
		}
	}
	return false
}

// Start starts a helper, which lives until Close or the end of ctx. attr may be nil.
func Start(ctx context.Context, role string, attr *syscall.SysProcAttr) (*Child, error) {
	// This path works where the file was deleted, or lies in a directory that we may not search.
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args[0] = "mpiprobe-" + role
	if Emulated() {
		// Without a binfmt handler the kernel could not start the program, or
		// would start an i686 one outside the emulator.
		program, err := os.Executable()
		if err != nil {
			return nil, err
		}
		cmd = exec.CommandContext(ctx, trueExecutable, program)
	}
	cmd.Env = environment(role)
	cmd.SysProcAttr = attr
	return start(ctx, cmd)
}

// StartUnder starts a helper as the last words of a shell's command, which has to see this program's file.
func StartUnder(ctx context.Context, role, wrap string) (*Child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A container may drop the caller's variables, so the role goes in its command. env would take a path with = for another.
	withRole := "export " + roleVariable + "=" + role + `; exec "$0"`
	return start(ctx, exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+wrap+` "$@"`, "sh", "/bin/sh", "-c", withRole, program))
}

func start(ctx context.Context, cmd *exec.Cmd) (*Child, error) {
	cmd.WaitDelay = time.Second
	child := &Child{ctx: ctx, cmd: cmd, wait: sync.OnceValue(cmd.Wait)}
	cmd.Stderr = &child.stderr
	var err error
	if child.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	child.out = json.NewDecoder(out)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a helper process: %w", err)
	}
	return child, nil
}

// environment keeps the caller's variables from a helper that may become another user.
func environment(role string) []string {
	env := []string{roleVariable + "=" + role, "GOTRACEBACK=none", "GOMAXPROCS=1"}
	for _, pair := range os.Environ() {
		if strings.HasPrefix(pair, "QEMU_") || strings.HasPrefix(pair, "LD_") {
			env = append(env, pair)
		}
	}
	return env
}

// PID is the helper's process id.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Ask sends a request and reads the reply.
func (c *Child) Ask(request, reply any) error {
	if json.NewEncoder(c.in).Encode(request) == nil && c.out.Decode(reply) == nil {
		return nil
	}
	c.Close()
	if err := c.ctx.Err(); err != nil {
		return err
	}
	// Go turns a trap into a line such as "SIGILL: illegal instruction".
	if line, _, _ := strings.Cut(c.stderr.String(), "\n"); line != "" {
		return &Died{line}
	}
	return &Died{c.cmd.ProcessState.String()}
}

// Close ends the helper.
func (c *Child) Close() {
	_ = c.in.Close() // which ends one that a wrapper has forked
	_ = c.cmd.Process.Kill()
	_ = c.wait()
}

// Call puts one request to a helper of its own.
func Call[Reply any](ctx context.Context, role string, request any) (Reply, error) {
	var reply Reply
	child, err := Start(ctx, role, nil)
	if err != nil {
		return reply, err
	}
	defer child.Close()
	err = child.Ask(request, &reply)
	return reply, err
}

// trueExecutable is a link that qemu-user does not fake, as it does /proc/self/exe.
const trueExecutable = "/proc/thread-self/exe"

// Emulated reports whether this program runs under qemu-user.
var Emulated = sync.OnceValue(func() bool {
	running, _ := os.Readlink(trueExecutable)
	apparent, _ := os.Readlink("/proc/self/exe")
	return running != apparent && strings.Contains(filepath.Base(running), "qemu")
})
