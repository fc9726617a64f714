package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/command/bisect"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// bench builds and tests the revisions of a bisect.
type bench struct {
	*Driver
	*revisions
	builder *build.Builder
	tests   Tests
	// dir holds the state and the logs. testKey is the tests' part in its name.
	dir, testKey string
	// plans holds those that are ready, by revision. checked says that the home has been found fit.
	plans   map[string]*plan.Plan
	checked bool
}

// ready plans a revision, and finds out what mpiport build does before it builds.
func (b *bench) ready(ctx context.Context, r bisect.Revision) (*plan.Plan, error) {
	if p := b.plans[r.ID]; p != nil {
		return p, nil
	}
	p, err := b.plan(ctx, r)
	if err != nil || p.Unsupported != nil {
		return p, err
	}
	b.inspect(ctx, p)
	j := job{plan: p, cell: p.Cell("")}
	j.slot, _ = b.slot(p, "") // only a prefix of the user's can be wrong
	if err = checkToolchain(p); !b.checked {
		b.checked, err = true, b.checkBuildable([]job{j}, false)
	}
	if err == nil {
		err = b.prepareFortran(ctx, j, b.tests.on(), false)
	}
	if err == nil {
		b.plans[r.ID] = p
	}
	return p, err
}

// Key implements bisect.Bench.
func (b *bench) Key(ctx context.Context, r bisect.Revision) (string, error) {
	p, err := b.ready(ctx, r)
	if err != nil || p.Unsupported != nil {
		return "", err
	}
	key, err := build.KeyOf(ctx, p)
	if err != nil {
		return "", errors.Join(b.checkNeeds(ctx, p), err)
	}
	return key.Hash(), nil
}

// Open implements bisect.Bench. The node is opened only after the build, which must not use up an allocation.
func (b *bench) Open(ctx context.Context, r bisect.Revision) (_ *bisect.Trial, err error) {
	p, err := b.ready(ctx, r)
	if err != nil {
		return nil, err
	}
	if p.Unsupported != nil {
		return nil, &bisect.Untestable{Err: errors.New("unsupported: " + p.Unsupported.Why)}
	}
	logs, err := b.newLogDir(r)
	if err != nil {
		return nil, err
	}
	trial := &bisect.Trial{}
	unlock, err := b.install(ctx, p, r, logs, trial)
	if err != nil {
		return nil, err
	}
	if key, err := b.testInputs(); err != nil || key != b.testKey {
		unlock()
		return nil, errors.New("the program or the recipe was edited during the bisect, so its verdicts would not be comparable")
	}
	n, err := b.open(ctx, p.Platform, b.tests.on())
	if err != nil {
		unlock()
		return nil, fmt.Errorf("the node has failed: %w", err)
	}
	trial.Node, trial.Emulated = n.Name(), n.Emulated()
	trial.Close = func() {
		b.closeNode(n)
		unlock()
	}
	var request smoke.Request
	measured, err := survey.Probe(ctx, n, survey.Options{})
	if err == nil {
		request, err = b.smokeRequest(ctx, installOf(p, trial.Prefix, p.Options), b.tests, n, measured.Nodes, logs)
	}
	if err == nil {
		request.Source = func(ctx context.Context, dir string) error { return b.unpackRevision(ctx, p, dir) }
		trial.Round, err = openTests(ctx, request)
	}
	if err != nil {
		trial.Close()
		return nil, err
	}
	return trial, nil
}

// unpackRevision is for the tests that come with a stack's source.
func (b *bench) unpackRevision(ctx context.Context, p *plan.Plan, dir string) error {
	if p.Commit != nil {
		return p.Commit.Export(ctx, dir)
	}
	tarball, err := b.builder.Fetcher.Fetch(ctx, p.Source())
	if err != nil {
		return err
	}
	return archive.Unpack(ctx, tarball.Path, dir)
}

// openTests takes an install that the tests or the program do not compile against to be untestable.
func openTests(ctx context.Context, request smoke.Request) (func(context.Context) (result.Smoke, error), error) {
	session, err := smoke.Open(ctx, request)
	if usage.Is(err) {
		return nil, &bisect.Untestable{Err: err}
	}
	if err != nil {
		return nil, err
	}
	return session.Round, nil
}
