package driver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// Against is the other side of a mixed job: a platform, an install, or both.
type Against struct{ Platform, Prefix string }

// SmokeMixed tests one job across two platforms, for each stack of cells. It builds the installs that are missing.
func (d *Driver) SmokeMixed(ctx context.Context, cells Cells, against Against, tests Tests) (report.MixedCells, error) {
	r := report.MixedCells{Schema: result.Schema}
	if err := errors.Join(tests.Check(), tests.on().check()); err != nil {
		return r, err
	}
	if cells.Prefix != "" && against.Prefix == "" {
		return r, usage.Errorf("--prefix with --against needs the other install too; name it with --against-prefix DIR")
	}
	nears, err := d.sides(ctx, cells)
	if err != nil {
		return r, err
	}
	// Every mistake in the call is found before the first build.
	var pairs [][2]*side
	for _, near := range nears {
		far, err := d.otherSide(ctx, near, against)
		if err != nil {
			return r, err
		}
		pairs = append(pairs, [2]*side{near, far})
	}
	for _, pair := range pairs {
		start := time.Now()
		c := &result.MixedCell{
			Cell:   pair[0].cell,
			Mixing: result.Mixing{Against: pair[1].Platform, AgainstPatches: []string{}, Directions: []result.Direction{}, UnsupportedTypes: []result.TypeSizes{}},
		}
		if err := d.mix(ctx, c, pair, tests); err != nil {
			return r, err
		}
		c.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
		r.Cells = append(r.Cells, c)
	}
	return r, nil
}

// mix returns only errors of the call; other failures are the cell's verdict.
func (d *Driver) mix(ctx context.Context, c *result.MixedCell, pair [2]*side, tests Tests) error {
	refusal, err := d.refusalOf(pair[0], pair[1])
	if refusal != nil {
		refuse(c.Cell, *refusal)
	}
	if refusal != nil || err != nil {
		return err
	}
	emulate, on, err := d.mixedNode(ctx, pair, tests.on())
	if err != nil {
		return err
	}
	var jobs []job
	for _, s := range pair {
		failed, err := d.ensureBuilt(ctx, s)
		if failed != nil {
			c.Verdict, c.Error, c.FailedStep = result.Fail, "the build for "+s.Platform+": "+failed.Error, failed.FailedStep
			c.Findings, c.Logs = failed.Findings, failed.Logs
		}
		if failed != nil || err != nil {
			return err
		}
		if s.job != nil {
			jobs = append(jobs, *s.job)
		}
	}
	release, err := d.lock(ctx, jobs)
	if err != nil {
		return err
	}
	defer release()
	if err := errors.Join(pair[0].settle(), pair[1].settle()); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := d.examine(ctx, j); err != nil {
			d.say("the wire structures of %s could not be measured: %v", j.cell.Prefix, err)
		}
	}
	c.AgainstPrefix, c.AgainstPatches = pair[1].Prefix, pair[1].cell.Patches
	c.Logs = filepath.Join(d.Home.Results(), home.WorkName(c.Stack+"-mixed", c.Prefix+"\n"+c.AgainstPrefix))
	results := fsutil.NewLock(c.Logs)
	if err := results.Take(ctx, func() { d.say("waiting for another run that tests these two installs") }); err != nil {
		return err
	}
	defer results.Release()

	n, err := d.open(ctx, emulate, on)
	if err != nil {
		return failAll(ctx, []subject{{cell: c.Cell}}, "node-failed", err)
	}
	defer d.closeNode(n)
	if err := d.testMixed(ctx, n, c, pair, tests); err != nil {
		return failAll(ctx, []subject{{cell: c.Cell}}, "smoke-failed", err)
	}
	return nil
}

// mixedNode settles where the job runs, and which platform, if any, is emulated there.
func (d *Driver) mixedNode(ctx context.Context, pair [2]*side, on On) (*platform.Platform, On, error) {
	kind, _, _ := strings.Cut(strings.ToLower(on.Spec), ":")
	switch kind {
	case "vm":
		return nil, on, usage.Errorf("--on vm holds one architecture's libraries, and a mixed job needs two; use --on local, qemu-user, ssh:HOSTS or slurm")
	case "slurm":
		if on.Nodes == 0 && os.Getenv("SLURM_JOB_ID") == "" {
			on.Nodes = len(pair)
		}
		return nil, on, nil
	case "ssh":
		return nil, on, nil
	}
	var foreign []*platform.Platform
	var whyNot error
	for _, s := range pair {
		err := node.RunsHere(d.target(ctx, s.platform))
		if err != nil || (kind == "qemu-user" && s.platform.Arch != d.Host.Arch) {
			foreign, whyNot = append(foreign, s.platform), err
		}
	}
	switch {
	case len(foreign) == 0:
		return nil, on, nil
	case kind == "local":
		return nil, on, usage.Errorf("--on local: %w; or use --on qemu-user, ssh:HOSTS or slurm", whyNot)
	case len(foreign) > 1:
		return nil, on, usage.Errorf("only one side of a mixed job can be emulated, and neither is this machine's; name hosts with --on ssh:HOSTS or slurm")
	}
	on.Spec = "qemu-user"
	return foreign[0], on, nil
}

func (d *Driver) testMixed(ctx context.Context, n node.Node, c *result.MixedCell, pair [2]*side, tests Tests) error {
	c.Node, c.Emulated = n.Name(), n.Emulated()
	start, work := time.Now(), filepath.Join(c.Logs, "smoke")
	measured, err := survey.Probe(ctx, n, survey.Options{})
	if err != nil {
		return err
	}
	c.Nodes = measured.Nodes
	if err := fsutil.Claim(c.Logs); err != nil {
		return err
	}
	if err := fsutil.Renew(work); err != nil {
		return err
	}
	var res result.Mixed
	_, err = progress.New(d.Progress, c.Stack+" "+c.Version).Step("mixed job on "+n.Name(), func() (err error) {
		request, err := d.smokeRequest(ctx, pair[0].Install, tests, n, measured.Nodes, work)
		if err == nil {
			res, err = smoke.RunMixed(ctx, smoke.MixedRequest{Request: request, Sides: [2]smoke.Side{pair[0].Side, pair[1].Side}})
		}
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
	d.judgeLayouts(c, res.WorkedAround)
	return nil
}

// judgeLayouts adds the layout check, and makes one finding of a mismatch that the tests have named too.
// Where the caller works around it, the verdict stays that of the tests.
func (d *Driver) judgeLayouts(c *result.MixedCell, workedAround bool) {
	var layouts result.Cell
	d.checkLayouts(&layouts, c.Prefix, c.AgainstPrefix)
	c.Checks = append(c.Checks, layouts.Checks...)
	if layouts.Verdict != result.Fail {
		return
	}
	if !workedAround {
		c.Verdict = result.Fail
	}
	i := slices.IndexFunc(c.Findings, func(f finding.Finding) bool { return f.ID == result.MismatchID })
	if i < 0 {
		c.Verdict, c.Findings = result.Fail, slices.Concat(layouts.Findings, c.Findings)
	} else if !workedAround {
		c.Findings[i].Severity = finding.Fatal
	}
}
