package smoke

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/session"
)

// otherSide is --against and --against-prefix: a platform, an install, or both.
type otherSide struct{ Platform, Prefix string }

// mixedJob is one stack in one job across two platforms.
type mixedJob struct {
	sides [2]*side
	// report is nil until the job has ended.
	report *result.MixedCell
	// took is the time of its builds and its tests.
	took time.Duration
}

// runMixed tests one job for each stack of the query. It builds the installs that are missing, and reports as pipeline.Smoke does.
func runMixed(ctx context.Context, w *workspace.Workspace, q pipeline.Query, against otherSide, tests pipeline.Tests) (report.MixedCells, error) {
	r := report.MixedCells{Schema: result.Schema}
	if err := tests.Check(); err != nil {
		return r, err
	}
	// Every mistake in the call is found before the first build, and every build is done before the node is opened.
	jobs, err := mixedJobs(ctx, w, q, against)
	if err != nil {
		return r, err
	}
	var bed *testbed.Testbed
	for _, job := range jobs {
		if job.report != nil {
			continue
		}
		emulated, on, err := mixedNode(ctx, w, job.sides, tests.On())
		if err == nil {
			bed, err = testbed.New(w, emulated, on), job.build(ctx, w)
			bed.Modules = job.sides[0].Platform.Toolchain.Loaded
		}
		if err != nil {
			return r, err
		}
	}
	if bed != nil {
		defer bed.Close()
	}
	var refusals []error
	for _, job := range jobs {
		if job.report == nil {
			start := time.Now()
			if err := job.test(ctx, w, bed, tests.Options); ctx.Err() != nil || usage.Is(err) && len(jobs) == 1 {
				return report.MixedCells{}, cmp.Or(ctx.Err(), err)
			} else if err != nil {
				if job.end().Fail(pipeline.FailureID("smoke-failed", err), err); usage.Is(err) {
					refusals = append(refusals, err)
				}
			}
			job.took += time.Since(start)
		}
		job.report.Seconds = job.took.Round(time.Millisecond).Seconds()
		r.Cells = append(r.Cells, job.report)
	}
	return r, errors.Join(refusals...)
}

// mixedJobs pairs the sides, and ends the jobs that the data rules out.
func mixedJobs(ctx context.Context, w *workspace.Workspace, q pipeline.Query, against otherSide) (jobs []*mixedJob, err error) {
	if q.Prefix != "" && against.Prefix == "" {
		return nil, usage.Errorf("--prefix with --against needs the other install too; name it with --against-prefix DIR")
	}
	nears, err := sidesOf(ctx, w, q)
	if err != nil {
		return nil, err
	}
	for _, near := range nears {
		far, err := farSide(ctx, w, near, against)
		if err != nil {
			return nil, err
		}
		job := &mixedJob{sides: [2]*side{near, far}}
		refusal, err := refusalOf(w, near, far)
		if err != nil {
			return nil, err
		}
		if jobs = append(jobs, job); refusal != nil {
			refuse(job.end().Cell, *refusal)
		}
	}
	return jobs, nil
}

// end gives the job's report, which describes the sides as they are at the first call.
func (job *mixedJob) end() *result.MixedCell {
	if job.report == nil {
		job.report = &result.MixedCell{Cell: job.sides[0].Report(), Mixing: result.Mixing{
			Against: job.sides[1].Platform.Name, AgainstPatches: []string{}, Directions: []result.Direction{}, UnsupportedTypes: []result.TypeSizes{},
		}}
	}
	return job.report
}

// build ends the job if a side does not build.
func (job *mixedJob) build(ctx context.Context, w *workspace.Workspace) error {
	defer func(start time.Time) { job.took += time.Since(start) }(time.Now())
	for _, s := range job.sides {
		failed, err := s.ensureBuilt(ctx, w)
		if failed != nil {
			c := job.end()
			c.Verdict, c.Error, c.FailedStep = result.Fail, "the build for "+s.Platform.Name+": "+failed.Error, failed.FailedStep
			c.Findings, c.Logs = failed.Findings, failed.Logs
		}
		if failed != nil || err != nil {
			return err
		}
	}
	return nil
}

// mixedNode settles where the job runs, and which platform, if any, is emulated there.
func mixedNode(ctx context.Context, w *workspace.Workspace, pair [2]*side, on testbed.On) (*platform.Platform, testbed.On, error) {
	kind := on.Spec.Kind
	switch kind {
	case nodespec.VM:
		return nil, on, usage.Errorf("--on vm holds one architecture's libraries, and a mixed job needs two; use --on local, qemu-user, ssh:HOSTS or slurm")
	case nodespec.Slurm:
		if on.Nodes == 0 && os.Getenv("SLURM_JOB_ID") == "" {
			on.Nodes = len(pair)
		}
		return nil, on, nil
	case nodespec.SSH:
		return nil, on, nil
	}
	var foreign []*platform.Platform
	var whyNot error
	for _, s := range pair {
		err := node.RunsHere(w.Target(ctx, s.Platform))
		if err != nil || (kind == nodespec.QEMUUser && s.Platform.Arch != w.Host.Arch) {
			foreign, whyNot = append(foreign, s.Platform), err
		}
	}
	switch {
	case len(foreign) == 0:
		return nil, on, nil
	case kind == nodespec.Local:
		return nil, on, usage.Errorf("--on local: %w; or use --on qemu-user, ssh:HOSTS or slurm", whyNot)
	case len(foreign) > 1:
		return nil, on, usage.Errorf("only one side of a mixed job can be emulated, and neither is this machine's; name hosts with --on ssh:HOSTS or slurm")
	}
	on.Spec = nodespec.MustParse("qemu-user")
	return foreign[0], on, nil
}

func (job *mixedJob) test(ctx context.Context, w *workspace.Workspace, bed *testbed.Testbed, options session.Options) error {
	release, err := useInstalls(ctx, w, job.sides)
	if err != nil {
		return err
	}
	defer release()
	near, far, c := job.sides[0], job.sides[1], job.end()
	c.AgainstPrefix, c.AgainstPatches = far.Install.Prefix, far.Report().Patches
	c.Logs = filepath.Join(w.Home.Results(), home.WorkName(c.Stack+"-mixed", c.Prefix+"\n"+c.AgainstPrefix))
	unlock, err := w.LockResults(ctx, c.Logs, "tests these two installs")
	if err != nil {
		return err
	}
	defer unlock()

	start := time.Now()
	request, err := pipeline.SmokeRequest(ctx, w, bed, near.Install, options, filepath.Join(c.Logs, "smoke"))
	if err != nil {
		return err
	}
	c.Node, c.Emulated, c.Nodes = request.Node.Name(), request.Node.Emulated(), request.Facts
	if err := fsutil.Claim(c.Logs); err != nil {
		return err
	}
	if err := fsutil.Renew(request.WorkDir); err != nil {
		return err
	}
	var res result.Mixed
	_, err = progress.New(w.Progress, near.Title()).Step("mixed job on "+c.Node, func() (err error) {
		res, err = session.RunMixed(ctx, session.MixedRequest{Request: request, Sides: [2]session.Side{near.forTests(), far.forTests()}})
		return err
	})
	c.Steps = append(c.Steps, result.Step{Name: "smoke", Seconds: time.Since(start).Round(time.Millisecond).Seconds()})
	c.Directions, c.UnsupportedTypes = append(c.Directions, res.Directions...), append(c.UnsupportedTypes, res.Types...)
	switch {
	case err != nil:
		return err
	case res.Refusal != nil:
		refuse(c.Cell, *res.Refusal)
		return nil
	case res.Passed():
		c.Smoke, c.Verdict = res.Smoke, result.Pass
	default:
		c.Smoke, c.Verdict = res.Smoke, result.Fail
	}
	judgeLayouts(c, res.WorkedAround)
	return nil
}
