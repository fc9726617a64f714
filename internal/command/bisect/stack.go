package bisect

import (
	"context"
	"errors"
	"fmt"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/session"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// stackTester builds and tests the revisions of a bisect.
type stackTester struct {
	*workspace.Workspace
	*revisions
	builder *build.Builder
	tests   pipeline.Tests
	// dir holds the state and the logs. testKey is the tests' part in its name.
	dir, testKey string
	// plans holds those that are ready, by revision. checked says that the home has been found fit.
	plans   map[string]*plan.Plan
	checked bool
}

// ready plans a revision, and finds out what mpiport build does before it builds.
func (b *stackTester) ready(ctx context.Context, r Revision) (*plan.Plan, error) {
	if p := b.plans[r.ID]; p != nil {
		return p, nil
	}
	p, err := b.plan(ctx, r)
	if err != nil || p.Unsupported != nil {
		return p, err
	}
	p = pipeline.Inspect(ctx, p)
	if err = pipeline.CheckToolchain(p); !b.checked {
		b.checked, err = true, pipeline.Preflight(b.Workspace, []*pipeline.Cell{b.cellOf(p)}, false)
	}
	if err != nil {
		return nil, err
	}
	bed := testbed.New(b.Workspace, p.Platform, b.tests.On())
	defer bed.Close()
	if p, err = pipeline.MeasureTarget(ctx, b.Workspace, p, bed, false); err == nil {
		b.plans[r.ID] = p
	}
	return p, err
}

func (b *stackTester) cellOf(p *plan.Plan) *pipeline.Cell {
	c, _ := pipeline.NewCell(b.Workspace, p, "") // only a prefix of the user's can be wrong
	return c
}

// Key implements Tester.
func (b *stackTester) Key(ctx context.Context, r Revision) (string, error) {
	p, err := b.ready(ctx, r)
	if err != nil || p.Unsupported != nil {
		return "", err
	}
	key, err := build.KeyOf(ctx, p)
	if err != nil {
		return "", errors.Join(pipeline.CheckPackages(ctx, p), err)
	}
	return key.Hash(), nil
}

// Open implements Tester. The node is opened only after the build, which must not use up an allocation.
func (b *stackTester) Open(ctx context.Context, r Revision) (_ *Trial, err error) {
	p, err := b.ready(ctx, r)
	if err != nil {
		return nil, err
	}
	if p.Unsupported != nil {
		return nil, &Untestable{Err: errors.New("unsupported: " + p.Unsupported.Why)}
	}
	logs, err := b.newLogDir(r)
	if err != nil {
		return nil, err
	}
	trial := &Trial{}
	unlock, err := b.install(ctx, p, r, logs, trial)
	if err != nil {
		return nil, err
	}
	if key, err := b.testInputs(); err != nil || key != b.testKey {
		unlock()
		return nil, errors.New("the program or the recipe was edited during the bisect, so its verdicts would not be comparable")
	}
	bed := testbed.New(b.Workspace, p.Platform, b.tests.On())
	trial.Close = func() {
		bed.Close()
		unlock()
	}
	tested := b.cellOf(p).Install
	tested.Prefix = trial.Prefix
	request, err := pipeline.SmokeRequest(ctx, b.Workspace, bed, tested.WithModules(ctx), b.tests.Options, logs)
	if err != nil {
		err = fmt.Errorf("the node has failed: %w", err)
	} else {
		trial.Node, trial.Emulated = request.Node.Name(), request.Node.Emulated()
		unpack := func(ctx context.Context, dir string) error { return b.unpackRevision(ctx, p, dir) }
		request.Upstream.Revision = &upstream.Source{ID: trial.Prefix, Unpack: unpack}
		trial.Round, err = openTests(ctx, request)
	}
	if err != nil {
		trial.Close()
		return nil, err
	}
	return trial, nil
}

// unpackRevision is for the tests that come with a stack's source.
func (b *stackTester) unpackRevision(ctx context.Context, p *plan.Plan, dir string) error {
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
func openTests(ctx context.Context, request session.Request) (func(context.Context) (result.Smoke, error), error) {
	opened, err := session.Open(ctx, request)
	if usage.Is(err) {
		return nil, &Untestable{Err: err}
	}
	if err != nil {
		return nil, err
	}
	return opened.Round, nil
}
