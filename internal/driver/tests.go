package driver

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// Tests says which smoke tests to run, and where.
type Tests struct {
	smoke.Options
	Spec  string
	Slurm nodespec.Allocation
}

func (t Tests) on() On { return On{t.Spec, t.Nodes, t.PerNode, t.Slurm} }

// subject is an install to test, and the cell that receives the outcome.
type subject struct {
	install install.Install
	cell    *result.Cell
	checks  []result.CheckRecord
}

func (d *Driver) resultsOf(j job) string {
	return filepath.Join(d.Home.Results(), build.TreeName(j.plan, j.slot))
}

// testBuilt tests our own installs, and notes each verdict in its manifest.
func (d *Driver) testBuilt(ctx context.Context, jobs []job, tests Tests) error {
	if len(jobs) == 0 {
		return nil
	}
	var subjects []subject
	for _, j := range jobs {
		subjects = append(subjects, subject{installOf(j.plan, j.cell.Prefix, j.cell.Options), j.cell, *j.checks})
	}
	if err := d.test(ctx, jobs[0].plan.Platform, subjects, tests); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := install.RecordTests(j.cell.Prefix, j.cell.Tests); err != nil {
			d.say("the verdicts could not be noted in the manifest: %v", err)
		}
	}
	return nil
}

// test opens the node once, probes it, and runs each subject's tests there.
// It returns only errors of the call; other failures are the cells' verdicts.
func (d *Driver) test(ctx context.Context, p *platform.Platform, subjects []subject, tests Tests) error {
	start := time.Now()
	n, err := d.open(ctx, p, tests.on())
	if err != nil {
		return failAll(ctx, subjects, "node-failed", err)
	}
	defer d.closeNode(n)
	measured, err := survey.Probe(ctx, n, survey.Options{})
	if err != nil {
		return err
	}
	for _, s := range subjects {
		c := s.cell
		c.Node, c.Emulated, c.Nodes = n.Name(), n.Emulated(), measured.Nodes
		err := d.testOne(ctx, n, measured.Nodes, s, tests)
		took := time.Since(start).Round(time.Millisecond).Seconds()
		c.Steps, c.Seconds, start = append(c.Steps, result.Step{Name: "smoke", Seconds: took}), c.Seconds+took, time.Now()
		if err != nil {
			if err := failAll(ctx, []subject{s}, "smoke-failed", err); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Driver) testOne(ctx context.Context, n node.Node, hosts []facts.Node, s subject, tests Tests) error {
	c := s.cell
	work := filepath.Join(c.Logs, "smoke")
	request, err := d.smokeRequest(ctx, s.install, tests, n, hosts, work)
	if err != nil {
		return err
	}
	lacks, fatal, err := compareNeeds(ctx, n, s.install, tests)
	if err != nil {
		return err
	}
	if fatal {
		c.Verdict, c.Findings, c.Error = result.Fail, lacks, "the install cannot run on "+n.Name()+", so it was not copied there"
		return nil
	}
	d.runCounters(ctx, n, c.Prefix, s.checks)
	var res result.Smoke
	_, err = progress.New(d.Progress, c.Stack+" "+c.Version).Step("smoke tests on "+n.Name(), func() (err error) {
		if err := fsutil.Claim(c.Logs); err != nil {
			return err
		}
		if err := fsutil.Renew(work); err != nil {
			return err
		}
		res, err = smoke.Run(ctx, request)
		return err
	})
	if err != nil {
		return err
	}
	if c.Smoke, c.Verdict = res, result.Fail; res.Passed() {
		c.Verdict = result.Pass
	}
	c.Findings = append(c.Findings, lacks...)
	return d.checkFeatures(ctx, n, s.install.Recipe, c)
}

// smokeRequest gives an install's tests the site's rules and the stack's source, and loads its modules.
func (d *Driver) smokeRequest(ctx context.Context, i install.Install, tests Tests, n node.Node, hosts []facts.Node, work string) (smoke.Request, error) {
	i = i.WithModules(ctx)
	rules, err := d.Catalog.Rules()
	if err != nil {
		return smoke.Request{}, err
	}
	return smoke.Request{Install: i, Options: tests.Options, Node: n, Facts: hosts, WorkDir: work, Progress: d.Progress, Source: d.sourceOf(i), Rules: diagnose.Compile(rules)}, nil
}

// installOf describes what a plan has left at prefix.
func installOf(p *plan.Plan, prefix string, options map[string]string) install.Install {
	t := p.Toolchain
	return install.Install{Prefix: prefix, Recipe: p.Recipe, Version: p.Release.Version, Options: options, Cross: t.Cross, CC: t.CC, FC: t.FC}
}

// sourceOf fetches and unpacks the release that an install is of.
func (d *Driver) sourceOf(i install.Install) func(ctx context.Context, dir string) error {
	return func(ctx context.Context, dir string) error {
		release, err := i.Recipe.Release(i.Version)
		if err != nil {
			return fmt.Errorf("%w; add a [[release]] for it to recipes/%s.toml in a site directory", err, i.Recipe.Name)
		}
		file, err := d.tarballOf(ctx, &plan.Plan{Recipe: i.Recipe, Release: release})
		if err != nil {
			return err
		}
		return archive.Unpack(ctx, file.Path, dir)
	}
}

// failAll makes err the subjects' verdict, unless it is an error of the call.
func failAll(ctx context.Context, subjects []subject, id string, err error) error {
	if usage.Is(err) || ctx.Err() != nil {
		return err
	}
	for _, s := range subjects {
		fail(s.cell, id, err)
	}
	return nil
}
