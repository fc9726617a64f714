package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// request is what run and shell both ask for: an install on a node.
type request struct {
	pipeline.Query
	On             testbed.On
	Launcher, Bind string
	NoTune         bool
	Shared         []string
	// Command holds the words after --.
	Command []string
}

// target is an install that is ready on a node. It locks no install, so any number may be open at once.
type target struct {
	*launch.Testbed
	w    *workspace.Workspace
	node *testbed.Testbed
	// here is the working directory as the hosts would see it. It is empty for a virtual machine that was not given it.
	here string
	// keep leaves the work directory for the user.
	keep bool
}

// findInstall takes, without --stack, the first of the platform's stacks that is installed.
func findInstall(ctx context.Context, w *workspace.Workspace, q pipeline.Query) (*pipeline.Cell, error) {
	if q.Prefix != "" {
		return pipeline.Identify(ctx, w, q)
	}
	q.Platform = cmp.Or(q.Platform, catalog.Native)
	p, err := w.Platform(q.Platform)
	if err != nil {
		return nil, err
	}
	if len(q.Stacks) > 1 {
		return nil, usage.Errorf("a job has one stack; give --stack once")
	}
	if len(q.Stacks) > 0 || q.Source != "" || len(p.DefaultStacks) == 0 {
		return installOf(ctx, w, q)
	}
	var failures []error
	for _, stack := range p.DefaultStacks {
		q.Stacks = []string{stack}
		c, err := installOf(ctx, w, q)
		if err == nil && len(p.DefaultStacks) > 1 {
			w.Say("%s is taken; --stack names another", c.Title())
		}
		if err == nil || ctx.Err() != nil {
			return c, err
		}
		if len(failures) == 0 || failures[0].Error() != err.Error() {
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}

func installOf(ctx context.Context, w *workspace.Workspace, q pipeline.Query) (*pipeline.Cell, error) {
	cells, err := pipeline.Installed(ctx, w, q, pipeline.Newest)
	if err != nil {
		return nil, err
	}
	c := cells[0]
	if c.Unsupported() {
		return nil, usage.Errorf("%s is unsupported on %s: %s", c.Title(), c.PlatformName(), c.Plan.Unsupported.Why)
	}
	return c, c.Use(ctx, w, c.Slot.Latest())
}

// open brings an install and the shared directories to the node. The target is to be closed, unless there is an error.
func open(ctx context.Context, w *workspace.Workspace, c *pipeline.Cell, req request) (_ *target, err error) {
	for _, dir := range req.Shared {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, usage.Errorf("--share: %w", err)
		}
	}
	t := &target{w: w, node: testbed.New(w, c.Platform, req.On)}
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	config := launch.Config{Install: c.Install, Progress: w.Progress, CacheDir: w.Home.Cache(), Nodes: req.On.Nodes, LauncherName: req.Launcher, Bind: req.Bind, NoTune: req.NoTune}
	if config.Node, err = t.node.Node(ctx); err != nil {
		return nil, err
	}
	if !req.NoTune {
		measured, err := t.node.Facts(ctx)
		if err != nil {
			return nil, err
		}
		config.Facts = measured.Nodes
	}
	if config.WorkDir, err = newWorkDir(w); err != nil {
		return nil, err
	}
	if t.Testbed, err = launch.New(config); err != nil {
		return nil, errors.Join(err, fsutil.Remove(config.WorkDir))
	}
	if err := t.ProvideInstall(ctx); err != nil {
		return nil, err
	}
	return t, t.share(ctx, req.Shared)
}

func newWorkDir(w *workspace.Workspace) (string, error) {
	if err := os.MkdirAll(w.Home.Results(), 0o777); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(w.Home.Results(), "run-")
	if err != nil {
		return "", err
	}
	return dir, fsutil.Claim(dir)
}

func (t *target) share(ctx context.Context, dirs []string) error {
	if t.kind() != nodespec.VM {
		t.here = t.w.Host.WorkDir
	}
	for _, dir := range dirs {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		there, err := t.Node.Provide(ctx, dir)
		if err != nil {
			return err
		}
		if there != dir {
			t.w.Say("the copy of %s is %s", dir, there)
		}
		if below, err := filepath.Rel(dir, t.w.Host.WorkDir); err == nil && filepath.IsLocal(below) {
			t.here = filepath.Join(there, below)
		}
	}
	return nil
}

// enterHere is a shell's line that goes to the working directory, where the host has it.
func (t *target) enterHere() string {
	if t.here == "" {
		return ""
	}
	return fmt.Sprintf("cd %s 2>/dev/null\n", shellescape.Quote(t.here))
}

func (t *target) kind() nodespec.Kind {
	kind, _, _ := strings.Cut(t.Node.Name(), ":")
	return nodespec.Kind(kind)
}

// onThisMachine reports whether the ranks see this machine's files.
func (t *target) onThisMachine() bool {
	return t.kind() == nodespec.Local || t.kind() == nodespec.QEMUUser
}

func (t *target) close() {
	t.node.Close()
	if t.Testbed != nil && !t.keep {
		if err := fsutil.Remove(t.WorkDir); err != nil {
			t.w.Say("%v", err)
		}
	}
}
