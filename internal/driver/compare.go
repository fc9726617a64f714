package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/compare"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// Compare asks for a new comparison, of the cells' installs and those at Prefixes.
type Compare struct {
	Cells
	// Prefixes holds DIR or STACK=DIR.
	Prefixes []string
	Tests    Tests
	// Flags are what gave Tests, kept for when the comparison is resumed.
	Flags []string
	Goal  compare.Goal
}

const comparisonPrefix = "compare-"

// Compare tests installs in turn. The journal holds the runs so far, whatever the error; it is nil if there are none.
func (d *Driver) Compare(ctx context.Context, req Compare) (*compare.Journal, error) {
	if err := prepareTests(&req.Tests); err != nil {
		return nil, err
	}
	all, built, err := d.contenders(ctx, req.Cells, req.Prefixes)
	if err != nil {
		return nil, err
	}
	contenders, err := describeContenders(all)
	if err != nil {
		return nil, err
	}
	release, err := d.lock(ctx, built)
	if err != nil {
		return nil, err
	}
	defer release()
	now := time.Now()
	dir := filepath.Join(d.Home.Results(), home.WorkName(comparisonPrefix+now.UTC().Format("20060102-150405"), fmt.Sprint(os.Getpid(), now)))
	lock, err := lockComparison(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if err := fsutil.Claim(dir); err != nil {
		return nil, err
	}
	journal, err := compare.Create(dir, compare.Setup{Stacks: contenders, Flags: req.Flags}, req.Goal)
	if err != nil {
		return nil, err
	}
	if err = d.runComparison(ctx, journal, all, req.Tests); usage.Is(err) && len(journal.Runs) == 0 {
		// A wrong call must not become the last comparison. Its logs stay.
		return nil, errors.Join(err, os.Remove(journal.Path))
	}
	return journal, err
}

// Comparison reads a stored comparison: its file, its directory, or "last".
func (d *Driver) Comparison(name string) (*compare.Journal, error) {
	if name == "last" {
		var newest time.Time
		entries, _ := os.ReadDir(d.Home.Results()) // no directory, no comparison
		for _, entry := range entries {
			path := filepath.Join(d.Home.Results(), entry.Name(), compare.FileName)
			if info, err := os.Stat(path); err == nil && !info.ModTime().Before(newest) {
				name, newest = path, info.ModTime()
			}
		}
		if newest.IsZero() {
			return nil, usage.Errorf("%s holds no comparison; start one, or name its %s", d.Home.Results(), compare.FileName)
		}
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, compare.FileName)
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return compare.Read(path)
}

// Resume goes on with the comparison at path, towards a new goal if there is one. Its results are Compare's.
func (d *Driver) Resume(ctx context.Context, path string, tests Tests, goal compare.Goal) (*compare.Journal, error) {
	if err := prepareTests(&tests); err != nil {
		return nil, err
	}
	shared, err := d.useHome(ctx)
	if err != nil {
		return nil, err
	}
	defer shared.Release()
	lock, err := lockComparison(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	journal, err := compare.Read(path)
	if err != nil {
		return nil, err
	}
	var all []identified
	for _, c := range journal.Setup.Stacks {
		s, err := d.identifyAs(ctx, c.Platform, c.Stack, c.Prefix)
		if err != nil {
			return nil, err
		}
		if s.cell.Version != c.Version {
			return nil, usage.Errorf("%s now holds %s %s, and the runs so far are of %s; start a new comparison", c.Prefix, c.Stack, s.cell.Version, c.Version)
		}
		all = append(all, s)
	}
	if goal != (compare.Goal{}) {
		if err := journal.Aim(goal); err != nil {
			return nil, err
		}
	}
	if journal.Done() {
		d.say("the comparison has met its goal; --runs or --duration can give a higher one")
		return journal, nil
	}
	return journal, d.runComparison(ctx, journal, all, tests)
}

func prepareTests(tests *Tests) error {
	tests.Options = compare.WithDefaults(tests.Options)
	return errors.Join(tests.Check(), tests.on().check())
}

func lockComparison(dir string) (*fsutil.Lock, error) {
	lock := fsutil.NewLock(dir)
	held, err := lock.Try()
	if err == nil && !held {
		err = usage.Errorf("the comparison in %s is still running; look at it with --show", dir)
	}
	return lock, err
}

// runComparison opens and probes the node once, and compiles each stack's tests once.
func (d *Driver) runComparison(ctx context.Context, journal *compare.Journal, all []identified, tests Tests) error {
	say := progress.New(d.Progress, "compare")
	say.Say("keeping the runs in %s", journal.Path)
	n, err := d.open(ctx, all[0].platform, tests.on())
	if err != nil {
		return err
	}
	defer d.closeNode(n)
	measured, err := survey.Probe(ctx, n, survey.Options{})
	if err != nil {
		return err
	}
	// A third rank would spin on a core that the two being timed may need.
	if tests.Nodes == 1 || len(n.Hosts()) == 1 {
		tests.PerNode = cmp.Or(tests.PerNode, 2)
	}
	// Each sitting has a directory, as a session numbers its logs from 1.
	logs, err := os.MkdirTemp(filepath.Dir(journal.Path), fmt.Sprintf("from-run-%d.", len(journal.Runs)/len(all)+1))
	if err != nil {
		return err
	}
	var testers []compare.Tester
	for i, s := range all {
		name := journal.Setup.Stacks[i].Name
		say.Say("compiling the tests for %s", name)
		request, err := d.smokeRequest(ctx, s.install, tests, n, measured.Nodes, filepath.Join(logs, fmt.Sprintf("%d-%s", i+1, s.cell.Stack)))
		if err != nil {
			return err
		}
		request.Progress = nil // a line for each run says enough
		session, err := smoke.Open(ctx, request)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		testers = append(testers, session)
	}
	return journal.Continue(ctx, testers, compare.Place{Node: n.Name(), Emulated: n.Emulated()}, say)
}
