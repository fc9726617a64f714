package compare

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
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/session"
)

// request asks for a new comparison, of the cells' installs and those at Prefixes.
type request struct {
	pipeline.Query
	// Prefixes holds DIR or STACK=DIR.
	Prefixes []string
	Tests    pipeline.Tests
	// Flags are what gave Tests, kept for when the comparison is resumed.
	Flags []string
	Goal  Goal
}

const comparisonPrefix = "compare-"

// start tests installs in turn. The journal holds the runs so far, whatever the error; it is nil if there are none.
func start(ctx context.Context, w *workspace.Workspace, req request) (*Journal, error) {
	if err := prepareTests(&req.Tests); err != nil {
		return nil, err
	}
	all, slots, err := findInstalls(ctx, w, req.Query, req.Prefixes)
	if err != nil {
		return nil, err
	}
	installs, err := describeInstalls(all)
	if err != nil {
		return nil, err
	}
	release, err := w.LockSlots(ctx, slots...)
	if err != nil {
		return nil, err
	}
	defer release()
	now := time.Now()
	dir := filepath.Join(w.Home.Results(), home.WorkName(comparisonPrefix+now.UTC().Format("20060102-150405"), fmt.Sprint(os.Getpid(), now)))
	lock, err := lockComparison(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if err := fsutil.Claim(dir); err != nil {
		return nil, err
	}
	journal, err := createJournal(dir, Setup{Stacks: installs, Flags: req.Flags}, req.Goal)
	if err != nil {
		return nil, err
	}
	if err = runComparison(ctx, w, journal, all, req.Tests); usage.Is(err) && len(journal.Runs) == 0 {
		// A wrong call must not become the last comparison. Its logs stay.
		return nil, errors.Join(err, os.Remove(journal.Path))
	}
	return journal, err
}

// readStored reads a stored comparison: its file, its directory, or "last".
func readStored(w *workspace.Workspace, name string) (*Journal, error) {
	if name == "last" {
		var newest time.Time
		entries, _ := os.ReadDir(w.Home.Results()) // no directory, no comparison
		for _, entry := range entries {
			path := filepath.Join(w.Home.Results(), entry.Name(), journalName)
			if info, err := os.Stat(path); err == nil && !info.ModTime().Before(newest) {
				name, newest = path, info.ModTime()
			}
		}
		if newest.IsZero() {
			return nil, usage.Errorf("%s holds no comparison; start one, or name its %s", w.Home.Results(), journalName)
		}
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, journalName)
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	return readJournal(path)
}

// resume goes on with the comparison at path, towards a new goal if there is one. Its results are start's.
func resume(ctx context.Context, w *workspace.Workspace, path string, tests pipeline.Tests, goal Goal) (*Journal, error) {
	if err := prepareTests(&tests); err != nil {
		return nil, err
	}
	shared, err := w.UseHome(ctx)
	if err != nil {
		return nil, err
	}
	defer shared.Release()
	lock, err := lockComparison(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	journal, err := readJournal(path)
	if err != nil {
		return nil, err
	}
	var all []*pipeline.Cell
	for _, c := range journal.Setup.Stacks {
		s, err := identifyAs(ctx, w, pipeline.Query{Platform: c.Platform}, c.Stack, c.Prefix)
		if err != nil {
			return nil, err
		}
		if s.Install.Version.String() != c.Version {
			return nil, usage.Errorf("%s now holds %s %s, and the runs so far are of %s; start a new comparison", c.Prefix, c.Stack, s.Install.Version.String(), c.Version)
		}
		all = append(all, s)
	}
	if goal != (Goal{}) {
		if err := journal.Aim(goal); err != nil {
			return nil, err
		}
	}
	if journal.Done() {
		w.Say("the comparison has met its goal; --runs or --duration can give a higher one")
		return journal, nil
	}
	return journal, runComparison(ctx, w, journal, all, tests)
}

func prepareTests(tests *pipeline.Tests) error {
	tests.Options = withDefaults(tests.Options)
	return tests.Check()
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
func runComparison(ctx context.Context, w *workspace.Workspace, journal *Journal, all []*pipeline.Cell, tests pipeline.Tests) error {
	say := progress.New(w.Progress, "compare")
	say.Say("keeping the runs in %s", journal.Path)
	bed := testbed.New(w, all[0].Platform, tests.On())
	defer bed.Close()
	n, err := bed.Node(ctx)
	if err != nil {
		return err
	}
	// A third rank would spin on a core that the two being timed may need.
	if tests.Nodes == 1 || len(n.Hosts()) == 1 {
		tests.PerNode = cmp.Or(tests.PerNode, 2)
	}
	// Each call has a directory, as a session numbers its logs from 1.
	logs, err := os.MkdirTemp(filepath.Dir(journal.Path), fmt.Sprintf("from-run-%d.", len(journal.Runs)/len(all)+1))
	if err != nil {
		return err
	}
	var testers []Tester
	for i, s := range all {
		name := journal.Setup.Stacks[i].Name
		say.Say("compiling the tests for %s", name)
		request, err := pipeline.SmokeRequest(ctx, w, bed, s.Install, tests.Options, filepath.Join(logs, fmt.Sprintf("%d-%s", i+1, s.Install.Recipe.Name)))
		if err != nil {
			return err
		}
		request.Progress = nil // a line for each run says enough
		opened, err := session.Open(ctx, request)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		testers = append(testers, opened)
	}
	return journal.Continue(ctx, testers, Place{Node: n.Name(), Emulated: n.Emulated()}, say)
}
