package pipeline

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/verify/target"
)

// Query picks cells, as the flags of plan, build and smoke do.
type Query struct {
	Platform string
	plan.Selection
	FactsFile string
	// Prefix replaces the install's directory under the home.
	Prefix string
}

// Plan resolves a query. A real node in on is probed for the target's facts. The testbed is the caller's to close, unless there is an error.
func Plan(ctx context.Context, w *workspace.Workspace, q Query, on testbed.On) ([]*Cell, *testbed.Testbed, error) {
	request, err := NewRequest(ctx, w, q)
	if err != nil {
		return nil, nil, err
	}
	// Once without facts, so that a wrong name is refused before any node is waited for.
	unmeasured := request
	unmeasured.WithoutPatches = nil
	plans, err := plan.Resolve(w.Catalog, unmeasured)
	if err != nil {
		return nil, nil, err
	}
	if q.Prefix != "" && len(plans) > 1 {
		return nil, nil, usage.Errorf("--prefix holds one install, and %d stacks were chosen; name one with --stack", len(plans))
	}
	bed := testbed.New(w, request.Platform, on)
	cells, err := planFor(ctx, w, request, q, bed)
	if err != nil {
		bed.Close()
		return nil, nil, err
	}
	return cells, bed, nil
}

// PlanHere is Plan without a node.
func PlanHere(ctx context.Context, w *workspace.Workspace, q Query) ([]*Cell, error) {
	cells, _, err := Plan(ctx, w, q, testbed.On{}) // the default node gives no facts, and so is not opened
	return cells, err
}

// NewRequest settles a query's platform and toolchain. It has no facts yet.
func NewRequest(ctx context.Context, w *workspace.Workspace, q Query) (plan.Request, error) {
	p, err := w.Platform(q.Platform)
	if err == nil {
		p, err = w.WithToolchain(ctx, p, q.Toolchain)
	}
	if err != nil {
		return plan.Request{}, err
	}
	return plan.Request{Selection: q.Selection, Platform: p, Host: w.HostFor(p), TargetHas: librarySearch(ctx, p)}, nil
}

func planFor(ctx context.Context, w *workspace.Workspace, request plan.Request, q Query, bed *testbed.Testbed) ([]*Cell, error) {
	request.TargetHas = librarySearch(ctx, request.Platform)
	request, err := WithFacts(ctx, w, request, q.FactsFile, bed)
	if err != nil {
		return nil, err
	}
	plans, err := plan.Resolve(w.Catalog, request)
	if err != nil {
		return nil, err
	}
	cells := make([]*Cell, len(plans))
	for i, p := range plans {
		if cells[i], err = NewCell(w, Inspect(ctx, p), q.Prefix); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// WithFacts adds the facts that configure's flags follow: those of a file, or else of a real node. An emulator's count only from a file.
func WithFacts(ctx context.Context, w *workspace.Workspace, request plan.Request, file string, bed *testbed.Testbed) (_ plan.Request, err error) {
	var measured facts.Report
	switch {
	case file != "":
		measured, err = workspace.ReadFacts(file)
		request.FactsOrigin = "from " + file
	case bed.On.Spec.Real():
		measured, err = bed.Facts(ctx)
		request.FactsOrigin = "measured on " + bed.On.Spec.String()
	default:
		return request, nil
	}
	if err != nil {
		return request, err
	}
	if request.Facts, err = w.SharedFacts(measured, request.FactsOrigin); err != nil {
		return request, err
	}
	for _, contradiction := range target.Contradictions(request.Platform, request.Facts) {
		w.Say("the facts %s contradict platform %s, and the build follows them: %s", request.FactsOrigin, request.Platform.Name, contradiction)
	}
	return request, CheckArch(request.Platform, request.Facts, request.FactsOrigin)
}

// CheckArch refuses the facts of a machine that cannot run a platform's programs.
func CheckArch(p *platform.Platform, measured facts.Flat, origin string) error {
	if arch := measured["arch"]; len(arch) > 0 && arch[0] != p.Arch && !slices.Contains(p.RunsOn, arch[0]) {
		return usage.Errorf("the facts %s are of a machine that is %s, and platform %s is %s; name a platform of that architecture", origin, arch[0], p.Name, p.Arch)
	}
	return nil
}

// SayNotices tells what a user should hear of a plan, and more.
func SayNotices(w *workspace.Workspace, p *plan.Plan, more ...string) {
	for _, notice := range slices.Concat(p.Notices, more) {
		w.Say("%s: %s", p.Title(), notice)
	}
}

func (r *run) plan(ctx context.Context) (err error) {
	if r.cells, r.testbed, err = Plan(ctx, r.Workspace, r.req.Query, r.req.On()); err != nil {
		return err
	}
	return r.fitSanitizers(ctx)
}
