package driver

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/probes"
)

// On is --on, and what a batch system is to be asked for.
type On struct {
	Spec           string
	Nodes, PerNode int
	Slurm          nodespec.Allocation
}

func (on On) check() error {
	_, err := nodespec.Parse(on.Spec)
	return err
}

func (on On) namesRealNode() bool {
	return on.isRemote() || strings.EqualFold(on.Spec, "local")
}

func (on On) isRemote() bool { return on.kind() == "ssh" || on.kind() == "slurm" }

func (on On) kind() string {
	kind, _, _ := strings.Cut(strings.ToLower(on.Spec), ":")
	return kind
}

// target describes a platform's programs to a node. No platform means this machine's.
func (d *Driver) target(ctx context.Context, p *platform.Platform) node.Target {
	if p == nil {
		return node.Target{}
	}
	return node.Target{
		Arch: p.Arch, RunsOn: p.RunsOn, Loader: p.Loader,
		Sysroot:  toolchain.Sysroot(ctx, plan.ToolchainFor(p, d.Host), p.Loader),
		Emulator: node.Emulator{Arch: p.QEMU, CPU: p.CPU},
		VM:       p.VM,
	}
}

func (d *Driver) runsHere(ctx context.Context, p *platform.Platform) bool {
	return node.RunsHere(d.target(ctx, p)) == nil
}

func (d *Driver) open(ctx context.Context, p *platform.Platform, on On) (node.Node, error) {
	spec, err := nodespec.Parse(on.Spec)
	if err != nil {
		return nil, err
	}
	return kinds.Open(ctx, spec, node.Options{
		Target: d.target(ctx, p), CacheDir: d.Home.Cache(),
		Nodes: on.Nodes, PerNode: on.PerNode, Slurm: on.Slurm, Progress: d.Progress,
	})
}

// closeNode is for after tests, whose verdicts stand even if the node does not close cleanly.
func (d *Driver) closeNode(n node.Node) {
	if err := n.Close(); err != nil {
		d.say("closing %s: %v", n.Name(), err)
	}
}

// Probe asks for a probe of a node.
type Probe struct {
	// Platform may be empty. It picks what emulators emulate, and adds its requirements.
	Platform string
	On       On
	Require  []string
	QPStress int
}

// Probe measures each host of a node.
func (d *Driver) Probe(ctx context.Context, req Probe) (facts.Report, error) {
	for _, name := range req.Require {
		if !slices.Contains(facts.Requirements(), name) {
			return facts.Report{}, usage.Errorf("--require: %s", usage.Unknown("requirement", name, facts.Requirements()))
		}
	}
	if req.QPStress < 0 || req.QPStress > probes.MaxQPStress {
		return facts.Report{}, usage.Errorf("--qp-stress must be from 0 to %d, not %d", probes.MaxQPStress, req.QPStress)
	}
	if err := req.On.check(); err != nil {
		return facts.Report{}, err
	}
	// A machine that has no platform yet is just the one that a porter wants to probe.
	p, _ := d.Catalog.Generic(d.Host.Arch)
	if req.Platform != "" {
		var err error
		if p, err = d.platform(req.Platform); err != nil {
			return facts.Report{}, err
		}
		req.Require = slices.Compact(slices.Sorted(slices.Values(slices.Concat(req.Require, p.Require))))
	} else if req.On.namesRealNode() {
		p = nil
	}
	measured, err := d.probe(ctx, p, req.On, req.QPStress)
	for i := range measured.Nodes {
		probes.Require(&measured.Nodes[i], req.Require)
	}
	return measured, err
}

func (d *Driver) probe(ctx context.Context, p *platform.Platform, on On, qpStress int) (measured facts.Report, err error) {
	// A probe works without a home that it can write to, as long as it has nothing to cache.
	if lock, err := d.useHome(ctx); err == nil {
		defer lock.Release()
	}
	n, err := d.open(ctx, p, on)
	if err != nil {
		return measured, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	return survey.Probe(ctx, n, survey.Options{QPStress: qpStress})
}
