package pipeline

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
	"github.com/mpiport/mpiport/internal/verify/needs"
	"github.com/mpiport/mpiport/internal/verify/session"
	"github.com/mpiport/mpiport/internal/verify/target"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// cannotRun is a failure whose findings say what the hosts lack.
type cannotRun struct{ node string }

func (e cannotRun) Error() string {
	return "the install cannot run on " + e.node + ", so it was not copied there"
}

// smoke runs a cell's tests on the node, and notes the verdicts of one of our own installs in its manifest.
func (r *run) smoke(ctx context.Context, c *Cell) error {
	if r.req.NoSmoke {
		return nil
	}
	start := time.Now()
	request, err := SmokeRequest(ctx, r.Workspace, r.testbed, c.Install, r.req.Options, "")
	if err != nil {
		return err
	}
	r.keepUpstream(c, &request.Upstream)
	n := request.Node
	c.tested = &tested{node: n.Name(), emulated: n.Emulated(), hosts: request.Facts}
	defer func() { c.tested.seconds = secondsSince(start) }()
	if err := r.checkHosts(ctx, n, c); err != nil {
		return err
	}
	c.notes = append(c.notes, target.JobFindings(c.Platform, request.Facts)...)
	r.runCounters(ctx, n, c)
	var outcome result.Smoke
	_, err = progress.New(r.Progress, c.Title()).Step("smoke tests on "+n.Name(), func() (err error) {
		if request.WorkDir, err = newSmokeDir(c.Logs); err == nil {
			c.tested.logs = request.WorkDir
			outcome, err = session.Run(ctx, request)
		}
		return err
	})
	if err != nil {
		return err
	}
	if c.tested.smoke = &outcome; c.Plan == nil {
		return nil
	}
	if err := install.RecordTests(c.Install.Prefix, outcome.Tests, r.req.Transports); err != nil {
		r.Say("the verdicts could not be noted in the manifest: %v", err)
	}
	return nil
}

// checkHosts names the libraries that the hosts of a job lack, before anything is copied to them.
// This machine has what it linked, and an emulated one is given it.
func (r *run) checkHosts(ctx context.Context, n node.Node, c *Cell) (err error) {
	if !r.req.Spec.Remote() {
		return nil
	}
	hosts := n.Hosts()
	c.notes, err = NeedsOf(c.Install).Compare(ctx, n, c.Install.Env(nil), hosts[:min(cmp.Or(r.req.Nodes, len(hosts)), len(hosts))])
	if err == nil && slices.ContainsFunc(c.notes, func(f finding.Finding) bool { return f.Severity == finding.Fatal }) {
		return cannotRun{n.Name()}
	}
	return err
}

// NeedsOf is what an install needs of a host. It is empty for a distribution's package, which its own hosts have whole.
func NeedsOf(i install.Install) needs.Needs {
	if roots := i.Programs(); roots != nil {
		return needs.Of(i.Prefix, roots, slices.Concat(i.Recipe.Identify.Libraries, i.Recipe.Install.Optional))
	}
	return needs.Needs{}
}

// SmokeRequest gives an install's tests the node and its facts, the site's rules and the stack's source.
func SmokeRequest(ctx context.Context, w *workspace.Workspace, bed *testbed.Testbed, i install.Install, options session.Options, workDir string) (session.Request, error) {
	rules, err := w.Catalog.Rules()
	if err != nil {
		return session.Request{}, err
	}
	n, err := bed.Node(ctx)
	if err != nil {
		return session.Request{}, err
	}
	measured, err := bed.Facts(ctx)
	return session.Request{
		Install: i, Options: options, Node: n, Facts: measured.Nodes, WorkDir: workDir, Progress: w.Progress, CacheDir: w.Home.Cache(),
		Upstream: upstream.Resources{Fetch: fetchWith(w)}, Rules: diagnose.Compile(rules), Recipes: w.Catalog.Recipes(),
		Env: w.Host.WithTools(nil).Over(nil),
	}, err
}

// upstreamDir is beside the directories of the tests' logs, as it serves every run.
const upstreamDir = "upstream"

// keepUpstream lets the test upstream keep its programs and results, and use the tree in which a planned cell was built.
func (r *run) keepUpstream(c *Cell, resources *upstream.Resources) {
	resources.Dir = filepath.Join(c.Logs, upstreamDir)
	others, _ := os.ReadDir(r.Home.Results()) // no directory, no results
	for _, other := range others {
		resources.PeerDirs = append(resources.PeerDirs, filepath.Join(r.Home.Results(), other.Name(), upstreamDir))
	}
	if c.Plan == nil {
		return
	}
	r.takeTestsFromCheckout(c, resources)
	resources.OpenTree = func(ctx context.Context) (upstream.BuildTree, func(), error) {
		m, err := install.ReadManifest(c.Install.Prefix)
		if err != nil {
			return upstream.BuildTree{}, nil, err
		}
		tree, release, err := build.OpenTree(ctx, r.Home, c.Plan, c.Slot, m, c.built != nil && len(c.built.Reasons) > 0)
		return upstream.BuildTree{Objects: tree.Objects, Env: tree.Env}, release, err
	}
}

func fetchWith(w *workspace.Workspace) func(context.Context, *recipe.Recipe, recipe.Release) (upstream.Source, error) {
	return func(ctx context.Context, stack *recipe.Recipe, release recipe.Release) (upstream.Source, error) {
		file, err := w.Tarball(ctx, (&plan.Plan{Recipe: stack, Release: release}).Source())
		unpack := func(ctx context.Context, dir string) error { return archive.Unpack(ctx, file.Path, dir) }
		return upstream.Source{ID: file.SHA256, Unpack: unpack}, err
	}
}
