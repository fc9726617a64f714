package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/result"
)

// run is one call of mpiport.
type run struct {
	Cells     []*result.Cell `json:"cells"`
	took      time.Duration
	megabytes float64
}

// mpiport runs the command in the benchmark's own home.
func (b *bench) mpiport(ctx context.Context, args ...string) (run, error) {
	return b.runMpiport(ctx, args, process.Env(nil).With(map[string]string{
		"MPIPORT_HOME": b.path("home"), "MPIPORT_SCRATCH": "", "MPIPORT_SITE": b.path("site"), "MPIPORT_SOURCES": "mirror", "MPIPORT_MIRROR": b.path("mirror"),
	}))
}

// mpiportAtHome runs it in the user's.
func (b *bench) mpiportAtHome(ctx context.Context, args ...string) (run, error) {
	return b.runMpiport(ctx, args, nil)
}

func (b *bench) runMpiport(ctx context.Context, args []string, env process.Env) (r run, err error) {
	var output bytes.Buffer
	cmd := process.Command{Args: slices.Concat([]string{b.Command}, args, []string{"--json"}), Env: env, Stdout: &output}.Cmd(ctx)
	if r.took, err = b.time(cmd); err != nil {
		return r, errors.Join(err, os.WriteFile(b.path("failed.json"), output.Bytes(), 0o666))
	}
	r.megabytes = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	return r, json.Unmarshal(output.Bytes(), &r)
}

// time runs a command, with its output in the log.
func (b *bench) time(cmd *exec.Cmd) (time.Duration, error) {
	log, err := os.OpenFile(b.path("bench.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	// SIGTERM, so that mpiport ends the builds that it has started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	syscall.Sync() // or this command would pay for the writes of the last
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w", strings.Join(cmd.Args, " "), err)
	}
	return time.Since(start), nil
}

// byHand is a step of the baseline.
type byHand struct {
	name string
	args []string
}

func (b *bench) makeSteps() []byHand {
	return []byHand{{"make", []string{"make", "-j" + strconv.Itoa(b.jobs)}}, {"install", []string{"make", "install"}}}
}

// buildByHand is the baseline: unpack, configure, make -j and make install.
func (b *bench) buildByHand(ctx context.Context, s *stack) ([]result.Step, error) {
	if err := os.MkdirAll(b.path(s.name, "tree"), 0o777); err != nil {
		return nil, err
	}
	return b.runByHand(ctx, s, append([]byHand{
		{"unpack", []string{"tar", "xf", s.tarball, "--strip-components=1"}},
		{"configure", append([]string{"./configure", "--prefix=" + b.path(s.name, "install")}, s.configure...)},
	}, b.makeSteps()...))
}

// remakeByHand edits the baseline's tree, and times make and make install there.
func (b *bench) remakeByHand(ctx context.Context, s *stack, edit appended) (time.Duration, error) {
	path := b.path(s.name, "tree", edit.file)
	original, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(path, append(original, edit.text+"\n"...), 0o666); err != nil {
		return 0, err
	}
	steps, err := b.runByHand(ctx, s, b.makeSteps())
	// The patches take their context from this tree.
	return total(steps), errors.Join(err, os.WriteFile(path, original, 0o666))
}

func (b *bench) runByHand(ctx context.Context, s *stack, commands []byHand) ([]result.Step, error) {
	var steps []result.Step
	for _, command := range commands {
		took, err := b.time(process.Command{Args: command.args, Dir: b.path(s.name, "tree"), Env: b.env}.Cmd(ctx))
		if err != nil {
			return nil, err
		}
		steps = append(steps, result.Step{Name: command.name, Seconds: took.Seconds()})
	}
	return steps, nil
}
