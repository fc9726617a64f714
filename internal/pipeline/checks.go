package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/portcheck"
)

func (r *run) checkPort(ctx context.Context, c *Cell) error {
	return notRefusal(CheckPort(ctx, r.Workspace, c))
}

// CheckPort makes the port checks of which a planned cell's install has no current record.
func CheckPort(ctx context.Context, w *workspace.Workspace, c *Cell) error {
	m, err := install.ReadManifest(c.Install.Prefix)
	if err != nil {
		return err
	}
	release := func() {}
	defer func() { release() }()
	c.portChecks, err = portcheck.Examine(ctx, portcheck.Request{
		Checks: c.Plan.Checks, Fences: c.Platform.Fences, Recorded: m.Checks,
		Prefix: c.Install.Prefix, WorkDir: filepath.Join(c.Logs, "checks"),
		OpenTree: func() (portcheck.Tree, error) {
			tree, unlock, err := build.OpenTree(ctx, w.Home, c.Plan, c.Slot, m, c.built != nil && len(c.built.Reasons) > 0)
			if err != nil {
				return portcheck.Tree{}, err
			}
			release = unlock
			return portcheck.Tree{Source: tree.Source, Objects: tree.Objects, Env: tree.Env}, fsutil.Claim(c.Logs)
		},
	})
	if err == nil {
		recordChecks(w, c)
	}
	return err
}

func recordChecks(w *workspace.Workspace, c *Cell) {
	if err := install.RecordChecks(c.Install.Prefix, c.portChecks); err != nil {
		w.Say("the port checks could not be noted in the manifest: %v", err)
	}
}

// runCounters runs the stack's timers, which the port checks have compiled.
func (r *run) runCounters(ctx context.Context, n node.Node, c *Cell) {
	for i, record := range c.portChecks {
		if !portcheck.Runnable(record) {
			continue
		}
		if record = portcheck.RunCounter(ctx, n, c.Install.Env(nil), c.Install.Prefix, record); ctx.Err() != nil {
			return
		}
		c.portChecks[i] = record
		recordChecks(r.Workspace, c)
	}
}

// compareWithPeers settles the port checks of every cell that has any, however its tests went.
// A layout is held against those of the other platforms' installs.
func (r *run) compareWithPeers(context.Context) error {
	for _, c := range r.supported() {
		for _, record := range c.portChecks {
			peers := r.peersOf(c.Plan, record)
			for _, peer := range peers {
				c.checks = append(c.checks, portcheck.CompareLayout(record, c.Platform.Name, peer.Checks, peer.Platform))
			}
			if len(peers) == 0 {
				c.checks = append(c.checks, record)
			}
		}
	}
	return nil
}

// peersOf finds, for each other platform, the newest install in the home that is meant to share a job with the plan's.
func (r *run) peersOf(p *plan.Plan, layout result.CheckRecord) (peers []install.Manifest) {
	if layout.Name != result.LayoutCheck || len(layout.Types) == 0 {
		return nil
	}
	platforms, _ := os.ReadDir(r.Home.Installs()) // no directory, no installs
	for _, platform := range platforms {
		if platform.Name() == p.Platform.Name {
			continue
		}
		for _, other := range install.List(r.Home, platform.Name(), p.Recipe.Name, p.Release.Version) {
			measured := slices.ContainsFunc(other.Checks, func(r result.CheckRecord) bool { return r.Subject == layout.Subject && len(r.Types) > 0 })
			if measured && patchedAlike(p, other.Manifest) {
				peers = append(peers, other.Manifest)
				break
			}
		}
	}
	return peers
}

// patchedAlike keeps a build from being failed by an experiment with --without-patch, --patch or --source, or by an older edit of one of its patches.
func patchedAlike(p *plan.Plan, m install.Manifest) bool {
	for _, patch := range p.Patches {
		if slices.ContainsFunc(m.Patches, func(other install.Patch) bool { return other.Name == patch.Name && other.SHA256 != patch.SHA256 }) {
			return false
		}
	}
	return LeavesOutTheSame(m, p) && (len(result.OwnSource(m.Choices)) == 0 || len(result.OwnSource(p.Choices)) > 0)
}
