// Package testbed gives a command its node, which is opened and probed once, unless it is lost.
package testbed

import (
	"context"
	"errors"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// On is --on, and what a batch system is to be asked for.
type On struct {
	Spec           nodespec.Spec
	Nodes, PerNode int
	Slurm          nodespec.Allocation
	// Wrap is the shell's command under which ranks start, and so the probe of CMA.
	Wrap string
}

// Testbed is a node that opens when it is first needed. One goroutine uses it at a time.
type Testbed struct {
	On On
	// Modules may hold Slurm or QEMU. They are the platform's, until the caller sets others.
	Modules   modules.Settings
	workspace *workspace.Workspace
	platform  *platform.Platform

	options node.Options
	node    node.Node
	// failure is why it did not open, which is not tried again.
	failure error
	facts   *facts.Report
	home    *fsutil.Lock
}

// New opens nothing yet. p is what an emulator emulates; nil stands for this machine.
func New(w *workspace.Workspace, p *platform.Platform, on On) *Testbed {
	t := &Testbed{On: on, workspace: w, platform: p}
	if p != nil {
		t.Modules = p.Toolchain.Loaded
	}
	return t
}

// Node is the open node. An error is a *node.Error, a usage error or the end of ctx.
func (t *Testbed) Node(ctx context.Context) (node.Node, error) {
	if t.node != nil || t.failure != nil {
		return t.node, t.failure
	}
	w := t.workspace
	// A node works without a home that it can write to, as long as it has nothing to cache.
	if lock, err := w.UseHome(ctx); err == nil {
		t.home = lock
	}
	table, err := w.Catalog.Architectures()
	if err != nil {
		return nil, err
	}
	t.options = node.Options{
		Target: w.Target(ctx, t.platform), Architectures: table, Env: t.Modules.Over(nil), CacheDir: w.Home.Cache(),
		Nodes: t.On.Nodes, PerNode: t.On.PerNode, Slurm: t.On.Slurm, Progress: w.Progress,
	}
	n, err := w.OpenNode(ctx, t.On.Spec, t.options)
	if err != nil {
		t.failure = node.Failure(ctx, t.On.Spec.Name(), err)
		return nil, t.failure
	}
	t.node = n
	return n, nil
}

// Facts are those of each of the node's hosts.
func (t *Testbed) Facts(ctx context.Context) (facts.Report, error) {
	if t.facts != nil {
		return *t.facts, nil
	}
	n, err := t.Node(ctx)
	if err != nil {
		return facts.Report{}, err
	}
	measured, err := survey.Probe(ctx, n, survey.Options{Wrap: t.On.Wrap})
	if err != nil {
		return measured, node.Failure(ctx, n.Name(), err)
	}
	t.facts = &measured
	return measured, nil
}

// Try shows that the node runs the target's programs from below dir.
func (t *Testbed) Try(ctx context.Context, dir string) error {
	n, err := t.Node(ctx)
	if err != nil {
		return err
	}
	return node.TryDir(ctx, n, t.options, dir)
}

// CloseIfLost lets the next use open the node again, if an allocation has ended or a connection has dropped during a long build.
func (t *Testbed) CloseIfLost(ctx context.Context) {
	if t.node == nil || !t.On.Spec.Remote() {
		return
	}
	_, err := t.node.Run(ctx, node.Job{Args: []string{"true"}, Timeout: time.Minute})
	if _, notStarted := errors.AsType[*node.StartError](err); err != nil && !notStarted && ctx.Err() == nil {
		t.workspace.Say("%s was lost during the build, and is opened again: %v", t.node.Name(), err)
		t.Close()
	}
}

// Close gives the hosts back. Results stand even if that fails, so a failure is only told of.
func (t *Testbed) Close() {
	if t.node != nil {
		if err := t.node.Close(); err != nil {
			t.workspace.Say("closing %s: %v", t.node.Name(), err)
		}
	}
	if t.home != nil {
		t.home.Release()
	}
	t.node, t.facts, t.home = nil, nil, nil
}
