package portcheck

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// checkVersion is raised when a change to this package should make every recorded check again.
const checkVersion = "1"

// Request is one install's checks.
type Request struct {
	Checks recipe.PortChecks
	Fences recipe.Fences
	// Recorded is what the install has kept of earlier runs.
	Recorded []result.CheckRecord
	// Prefix is the install, and WorkDir receives the checks' sources, logs and programs.
	Prefix, WorkDir string
	// OpenTree gives the tree that the install was built in, or says why there is none.
	// It is called only if a check must be compiled, and then once.
	OpenTree func() (Tree, error)
}

// Tree is a configured and built source tree.
type Tree struct {
	Source, Objects string
	// Env is the build's, with its modules. Its PATH finds make and the compiler.
	Env process.Env
}

// task is a check of any kind, ready to be made.
type task struct {
	kind  result.CheckKind
	check recipe.Check
	// examined is what decides the outcome, besides the check's code and the tree.
	examined [][]string
	run      func(context.Context, *compiler, result.CheckRecord) (result.CheckRecord, error)
}

func (req Request) tasks() (tasks []task) {
	for _, c := range req.Checks.Fences {
		tasks = append(tasks, task{result.FenceCheck, c.Check, [][]string{c.Read, c.Write, c.Full, {fmt.Sprint(req.Fences)}}, fenceCheck{c, req.Fences}.run})
	}
	for _, c := range req.Checks.Counters {
		tasks = append(tasks, task{result.CounterCheck, c.Check, [][]string{{c.Start, c.Ticks, c.Hz, c.Timer}, c.Link}, counterCheck{c, req.Prefix}.run})
	}
	for _, c := range req.Checks.Layouts {
		tasks = append(tasks, task{result.LayoutCheck, c.Check, [][]string{c.Types}, layoutCheck{c}.run})
	}
	return tasks
}

func (t task) key() string {
	return inputs.Set{"check": {checkVersion, t.check.Dir, fmt.Sprint(t.check.Bundled), t.check.Code}, "include": t.check.Include, "examined": {fmt.Sprintf("%q", t.examined)}}.Hash()
}

// Examine makes the checks that have no current record, and returns a record for each check.
// Counters are only compiled and layouts only measured: see RunCounter and CompareLayout.
func Examine(ctx context.Context, req Request) ([]result.CheckRecord, error) {
	var (
		records []result.CheckRecord
		tree    Tree
		noTree  error
		opened  bool
	)
	for _, t := range req.tasks() {
		earlier, known := find(req.Recorded, t.kind, t.check.Subject)
		// A failure to compile may have been the build host's, so it is always tried again.
		if known && earlier.Key == t.key() && !earlier.Uncompiled && (earlier.Program == "" || Runnable(earlier)) {
			records = append(records, earlier)
			continue
		}
		if !opened {
			tree, noTree = req.OpenTree()
			opened = true
		}
		record := result.CheckRecord{Check: result.Check{Name: t.kind, Subject: t.check.Subject}}
		switch {
		// A pass says nothing of a check that has changed since.
		case noTree != nil && known && earlier.Key != "" && (earlier.Key == t.key() || earlier.Verdict == result.Fail):
			record = earlier
		case noTree != nil:
			record = judged(record, result.Skip, "the install has no record of this check, and %v; build with --clean to make it", noTree)
		default:
			var err error
			if record, err = t.make(ctx, tree, req.WorkDir, record); err != nil {
				return nil, err
			}
			// The same program compiled again has not passed where it last failed.
			if known && record.Program != "" && earlier.Key == record.Key && earlier.Node != "" {
				record.Check = earlier.Check
			}
		}
		records = append(records, record)
	}
	return records, ctx.Err()
}

func (t task) make(ctx context.Context, tree Tree, workDir string, record result.CheckRecord) (result.CheckRecord, error) {
	if err := os.MkdirAll(workDir, 0o777); err != nil {
		return record, err
	}
	c := newCompiler(tree, t, workDir)
	record.Key = t.key()
	if t.check.Bundled && !c.isConfigured() {
		return judged(record, result.Skip, "this build does not use the bundled copy in %s", t.check.Dir), nil
	}
	record.Log = c.path(".log")
	record, err := t.run(ctx, c, record)
	if failure, is := errors.AsType[compileError](err); is {
		record, err = judged(record, result.Fail, "does not compile: %s", failure), nil
		record.Uncompiled = true
	}
	if err != nil {
		return record, fmt.Errorf("the %s check of %s could not be made: %w", t.kind, t.check.Subject, err)
	}
	return record, os.WriteFile(record.Log, c.log.Bytes(), 0o666)
}
