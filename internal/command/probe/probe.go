package probe

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/target"
	"github.com/mpiport/mpiport/probes"
)

// Request asks for a probe of a node.
type Request struct {
	// Platform may be empty. It picks what emulators emulate, and adds its requirements.
	Platform string
	On       testbed.On
	Require  []string
	QPStress int
}

// Run measures each host of a node. It adds the platform's requirements to the request's.
func Run(ctx context.Context, w *workspace.Workspace, req *Request) (facts.Report, error) {
	for _, name := range req.Require {
		if !slices.Contains(facts.Requirements(), name) {
			return facts.Report{}, usage.Errorf("--require: %s", usage.Unknown("requirement", name, facts.Requirements()))
		}
	}
	if req.QPStress < 0 || req.QPStress > probes.MaxQPStress {
		return facts.Report{}, usage.Errorf("--qp-stress must be from 0 to %d, not %d", probes.MaxQPStress, req.QPStress)
	}
	// A machine that has no platform yet is just the one that a porter wants to probe.
	p, _ := w.Catalog.Generic(w.Host.Arch)
	if req.Platform != "" {
		var err error
		if p, err = w.Platform(req.Platform); err != nil {
			return facts.Report{}, err
		}
		req.Require = slices.Compact(slices.Sorted(slices.Values(slices.Concat(req.Require, p.Require))))
	} else if req.On.Spec.Real() {
		p = nil
	}
	bed := testbed.New(w, p, req.On)
	defer bed.Close()
	n, err := bed.Node(ctx)
	if err != nil {
		return facts.Report{}, err
	}
	measured, err := survey.Probe(ctx, n, survey.Options{QPStress: req.QPStress, Wrap: req.On.Wrap})
	for i := range measured.Nodes {
		if host := &measured.Nodes[i]; req.Platform != "" {
			host.Findings = append(host.Findings, target.NodeFindings(p, *host)...)
		}
		probes.Require(&measured.Nodes[i], req.Require)
	}
	return measured, err
}
