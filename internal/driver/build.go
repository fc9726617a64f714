package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/jobserver"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// Build asks for cells to be built and tested.
type Build struct {
	Cells
	Tests
	Jobs           int
	Clean, NoSmoke bool
	// PackageDir, if set, receives a tarball of each install.
	PackageDir string
}

func (req Build) check() error {
	if req.Jobs < 1 || req.Jobs > jobserver.MaxJobs {
		return usage.Errorf("--jobs must be from 1 to %d, not %d", jobserver.MaxJobs, req.Jobs)
	}
	return req.Check()
}

// Build builds the cells side by side, and then tests them one by one, as ranks
// that spin need the cores to themselves. A cell that fails does not stop the others.
func (d *Driver) Build(ctx context.Context, req Build) (report.Cells, error) {
	if err := req.check(); err != nil {
		return report.Cells{}, err
	}
	all, err := d.resolve(ctx, req.Cells, req.on())
	if err != nil {
		return report.Cells{}, err
	}
	jobs := slices.DeleteFunc(slices.Clone(all), func(j job) bool { return j.plan.Unsupported != nil })
	if len(jobs) == 0 {
		return reportOf(all), nil
	}
	builder := &build.Builder{Home: d.Home, Clean: req.Clean}
	if builder.Fetcher, err = d.fetcher(); err != nil {
		return report.Cells{}, err
	}
	if err := d.checkBuildable(jobs, req.Prefix != ""); err != nil {
		return report.Cells{}, err
	}
	release, err := d.lock(ctx, jobs)
	if err != nil {
		return report.Cells{}, err
	}
	defer release()

	for _, j := range jobs {
		if err := d.prepareFortran(ctx, j, req.on(), req.Clean); err != nil {
			if err := failAll(ctx, []subject{{cell: j.cell}}, "measure-failed", err); err != nil {
				return report.Cells{}, err
			}
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.cell.Verdict == result.Fail })
	if err := d.buildAll(ctx, builder, jobs, req.Jobs); err != nil {
		return report.Cells{}, err
	}
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.cell.Verdict != result.Built })
	if !req.NoSmoke {
		if err := d.testBuilt(ctx, jobs, req.Tests); err != nil {
			return report.Cells{}, err
		}
	}
	for _, j := range jobs {
		if req.NoSmoke {
			if err := d.checkFeaturesHere(ctx, j); err != nil {
				return report.Cells{}, err
			}
		}
		d.judgeChecks(j)
		j.publish()
	}
	return reportOf(all), d.packIfAsked(ctx, req, reportOf(all))
}

// checkBuildable refuses at the start what would otherwise fail after minutes.
func (d *Driver) checkBuildable(jobs []job, ownPrefix bool) error {
	if err := home.CheckPath(d.Home.Root, "MPIPORT_HOME"); err != nil {
		return err
	}
	if err := home.CheckPath(d.Home.Scratch, "MPIPORT_SCRATCH"); err != nil {
		return err
	}
	if _, err := d.Catalog.Rules(); err != nil {
		return err
	}
	for _, j := range jobs {
		if ownPrefix {
			if err := home.CheckPath(j.slot.Prefix, "--prefix"); err != nil {
				return err
			}
		}
		if err := errors.Join(checkToolchain(j.plan), j.slot.CheckFree(), j.slot.CheckRenamable()); err != nil {
			return err
		}
		d.sayNotices(j.plan)
	}
	if ignored := build.IgnoredVariables(jobs[0].plan.Toolchain); len(ignored) > 0 {
		d.say("builds do not read %s from the environment; compilers and flags come from the platform, --cc and --configure-arg", strings.Join(ignored, ", "))
	}
	return nil
}

// lock takes the home and the jobs' slots, in one order for all runs, so that two cannot deadlock.
func (d *Driver) lock(ctx context.Context, jobs []job) (release func(), err error) {
	shared, err := d.useHome(ctx)
	if err != nil {
		return nil, err
	}
	locks := []*fsutil.Lock{shared}
	release = func() {
		for _, lock := range locks {
			lock.Release()
		}
	}
	for _, j := range slices.SortedFunc(slices.Values(jobs), func(a, b job) int { return strings.Compare(a.slot.Prefix, b.slot.Prefix) }) {
		lock := j.slot.Lock()
		locks = append(locks, lock)
		err := lock.Take(ctx, func() { d.say("waiting for another run that uses %s", j.slot.Prefix) })
		if err == nil {
			err = j.slot.Recover()
		}
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

func (d *Driver) buildAll(ctx context.Context, builder *build.Builder, jobs []job, cores int) (err error) {
	if builder.Jobs, err = jobserver.New(cores); err != nil {
		return err
	}
	defer builder.Jobs.Close()
	var running sync.WaitGroup
	errs := make([]error, len(jobs))
	for i, j := range jobs {
		running.Go(func() { errs[i] = d.buildOne(ctx, builder, j) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(errs...)
}

// buildOne returns only errors of the call. A build that fails is its cell's verdict.
func (d *Driver) buildOne(ctx context.Context, builder *build.Builder, j job) error {
	if err := d.checkNeeds(ctx, j.plan); err != nil {
		j.cell.Prefix = ""
		fail(j.cell, "missing-package", err)
		return nil
	}
	start, reporter := time.Now(), progress.New(d.Progress, j.plan.Title())
	res, err := builder.Build(ctx, j.plan, j.slot, reporter)
	c := j.cell
	c.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	c.BuiltBecause, c.Steps = append(c.BuiltBecause, res.Reasons...), append(c.Steps, res.Steps...)
	c.Logs = d.resultsOf(j)
	switch {
	case err == nil:
		c.Verdict, c.Prefix = result.Built, res.Dir
		if err := d.examine(ctx, j); err != nil {
			fail(c, "checks-failed", err)
		}
	case usage.Is(err) || ctx.Err() != nil:
		return err
	default:
		reporter.Say("failed")
		c.Prefix = ""
		c.Findings = append(c.Findings, d.diagnoseBuild(ctx, j.plan, err)...)
		fail(c, "build-failed", err)
	}
	return nil
}

func fail(c *result.Cell, id string, err error) {
	c.Verdict, c.Error = result.Fail, err.Error()
	f := finding.Finding{ID: id, Severity: finding.Fatal, Cause: c.Error, Remedy: "Fix the cause, and run the command again."}
	if errors.As(err, &c.FailedStep) {
		step := c.FailedStep
		f.Evidence = strings.Join(slices.Concat(step.Lines, step.ConfigLogLines), "\n")
		f.Cause, f.Confirm = fmt.Sprintf("%s failed (%s); its log is %s", step.Step, step.Status, step.Log), step.Reopen
	}
	c.Findings = append(c.Findings, f)
}

// publish puts a candidate in place, unless it has failed its tests, now or before.
func (j job) publish() {
	c := j.cell
	if c.Verdict == result.Fail {
		return
	}
	var err error
	if c.Prefix == j.slot.Prefix {
		// The plan is back to what the prefix holds, so any candidate is out of date.
		if install.ForeignFile(j.slot.Candidate()) == "" {
			err = j.slot.Discard(j.slot.Candidate())
		}
	} else if m, _ := install.ReadManifest(c.Prefix); len(m.FailedTests()) > 0 {
		err = fmt.Errorf("it has failed the smoke tests %s, so it is not published; build again with those tests, or with --clean", strings.Join(m.FailedTests(), ", "))
	} else if err = j.slot.Publish(); err == nil {
		c.Prefix = j.slot.Prefix
	}
	if err != nil {
		fail(c, "publish-failed", err)
	}
}
