package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// runRequest asks for a program to be run.
type runRequest struct {
	request
	Ranks int
	// Debugged is the rank that stops in gdb, or noDebugger.
	Debugged    int
	CompileArgs []string
	Timeout     time.Duration
}

// errTimedOut is the status that timeout gives.
const errTimedOut = cli.Status(124)

func (req runRequest) check() error {
	switch {
	case req.Ranks > maxRanks:
		return usage.Errorf("-n %d: give a count from 1 to %d", req.Ranks, maxRanks)
	case req.Bind != "" && !slices.Contains(recipe.Bindings(), req.Bind):
		return usage.Errorf("--bind: %s", usage.Unknown("binding", req.Bind, recipe.Bindings()))
	case req.Debugged < noDebugger || req.Debugged >= req.Ranks:
		return usage.Errorf("--gdb=%d: with -n %d the ranks are 0 to %d", req.Debugged, req.Ranks, req.Ranks-1)
	}
	return checkProgram(req.Command[0], req.CompileArgs)
}

func run(ctx context.Context, w *workspace.Workspace, req runRequest) error {
	if err := req.check(); err != nil {
		return err
	}
	c, err := findInstall(ctx, w, req.Query)
	if err != nil {
		return err
	}
	flags := []string{"-g", "-O1"}
	if req.Debugged != noDebugger {
		flags = []string{"-g", "-O0"}
		if req.On.Spec, err = debugNode(ctx, w, c, req.On.Spec); err != nil {
			return err
		}
	}
	hosts := max(req.On.Nodes, 1)
	req.On.PerNode = (req.Ranks + hosts - 1) / hosts
	t, err := open(ctx, w, c, req.request)
	if err != nil {
		return err
	}
	defer t.close()
	j := job{target: t, runRequest: req}
	t.Testbed, j.perNode = t.Spread(req.Ranks)
	if j.program, err = t.build(ctx, req.Command[0], append(flags, req.CompileArgs...)); err != nil {
		return err
	}
	start := startWithInput
	if req.Debugged != noDebugger {
		j.console, j.terminal = req.Debugged, atTerminal()
		if start, err = t.startInDebugger(ctx, t.Hosts[j.console/j.perNode], c, j.terminal); err != nil {
			return err
		}
	}
	if err := t.writeStarter(j.program, req.Command[1:], j.console, start); err != nil {
		return err
	}
	if err := t.ProvidePrograms(ctx); err != nil {
		return err
	}
	return j.run(ctx)
}

// job is a program that is ready on its hosts.
type job struct {
	*target
	runRequest
	program program
	perNode int
	// console is the rank that gets our input, and terminal says that it gets our terminal.
	console  int
	terminal bool
}

func (j job) nodeJob() node.Job {
	var libraries []string
	if j.program.libraries != "" {
		libraries = append(libraries, filepath.Join(j.NodePrograms, j.program.libraries))
	}
	ranks := launch.Job{Command: []string{filepath.Join(j.NodePrograms, starterName), node.ScratchMark}, PerNode: j.perNode, Env: map[string]string{}}
	if path := j.LibraryPath(libraries...); path != "" {
		ranks.Env["LD_LIBRARY_PATH"] = path // an executable may name no directory for the install's libraries
	}
	if j.terminal {
		ranks.Env["TERM"] = os.Getenv("TERM")
	}
	return j.Direct(ranks, j.Ranks)
}

func (j job) run(caller context.Context) (err error) {
	ctx, output, release := watchOutput(caller)
	defer release()
	if j.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, j.Timeout, errTimedOut)
		defer cancel()
	}
	var terminal *agent.Terminal
	if j.terminal {
		var restore func()
		if terminal, restore, err = lendTerminal(true); err != nil {
			return err
		}
		defer restore()
	}
	started := j.nodeJob()
	started.Output, started.Errors = output, os.Stderr
	started.Before = func(ctx context.Context, sessions []node.Session) error {
		return openConsole(ctx, sessions[j.console/j.perNode], terminal, output)
	}
	examined := &result.Postmortem{}
	started.Examine = func(sessions []node.Session) {
		if hung := errors.Is(context.Cause(ctx), errTimedOut); hung || ctx.Err() == nil {
			examined = j.examine(caller, sessions, hung)
		}
	}
	exit, err := j.Node.Run(ctx, started)
	// Of a program that only exits with a status there is nothing to say.
	if j.keep = len(examined.Cores) > 0; j.keep || exit.Code == 128+int(unix.SIGSEGV) || errors.Is(context.Cause(ctx), errTimedOut) {
		for _, line := range report.PostmortemLines(examined) {
			fmt.Fprintln(os.Stderr, line)
		}
	}
	// Launchers do not agree on the status of a job whose rank was killed.
	if signal := unix.SignalNum(examined.FirstSignal()); signal != 0 {
		exit.Code = 128 + int(signal)
	}
	return statusOf(ctx, exit.Code, err)
}

func (j job) examine(ctx context.Context, sessions []node.Session, hung bool) *result.Postmortem {
	examiner := postmortem.For(j.Testbed)
	failed := postmortem.Job{Name: "run", Sessions: sessions}
	if hung {
		j.Say("the job is ended after %s", j.Timeout)
		if failed.Hung = []string{j.program.path}; j.program.brought {
			failed.Hung[0] = filepath.Join(j.NodePrograms, j.program.path)
		}
	}
	j.gatherCores(ctx, sessions)
	return examiner.Examine(ctx, failed)
}
