package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/verify/drift"
)

// nodeFailed is the finding for a failure of the node, which says nothing of the stack.
const nodeFailed = "node-failed"

// run is one call of Build or Smoke.
type run struct {
	*workspace.Workspace
	req     BuildRequest
	cells   []*Cell
	testbed *testbed.Testbed
	// building says that the cells are built and not only tested, which adds the test barriers to the defaults.
	building bool
	// baseline is nil unless the results are to be compared with earlier ones.
	baseline *drift.Baseline
	// triedDir is one from which the node has run a program.
	triedDir string
	// releases give back the locks.
	releases []func()
}

// step is one stage of the flow. Its error ends the run with no report.
type step func(context.Context) error

// cellStep is a stage's work on one cell. Its error ends that cell alone.
type cellStep func(context.Context, *Cell) error

func (r *run) through(ctx context.Context, steps ...step) (report.Cells, error) {
	for _, next := range steps {
		if err := cmp.Or(next(ctx), ctx.Err()); err != nil {
			return report.Cells{}, err
		}
	}
	var refusals []error
	for _, c := range r.cells {
		if c.failureID == Refused {
			refusals = append(refusals, c.failure)
		}
	}
	all := len(refusals) > 0 && len(refusals) == len(r.supported())
	// A wrong flag is often wrong for each cell in the same words.
	err := errors.Join(slices.CompactFunc(refusals, func(a, b error) bool { return a.Error() == b.Error() })...)
	if all {
		return report.Cells{}, err
	}
	return Report(r.cells), err
}

func (r *run) supported() []*Cell {
	return slices.DeleteFunc(slices.Clone(r.cells), (*Cell).Unsupported)
}

// going lists the cells that have not ended.
func (r *run) going() []*Cell {
	return slices.DeleteFunc(r.supported(), func(c *Cell) bool { return c.failure != nil || c.isLibrary() && c.built != nil })
}

// each takes the cells through work one by one. id is the finding for an error.
func (r *run) each(id string, work cellStep) step {
	return func(ctx context.Context) error {
		for _, c := range r.going() {
			if err := work(ctx, c); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				c.fail(id, err)
			}
		}
		return nil
	}
}

// sideBySide is each for all cells at once.
func (r *run) sideBySide(id string, work cellStep) step {
	return func(ctx context.Context) error {
		var running sync.WaitGroup
		for _, c := range r.going() {
			running.Go(func() {
				if err := work(ctx, c); err != nil {
					c.fail(id, err)
				}
			})
		}
		running.Wait()
		return nil
	}
}

func (r *run) lockSlots(ctx context.Context) error {
	var slots []install.Slot
	for _, c := range r.going() {
		if !c.isLibrary() { // whose builder takes the lock
			slots = append(slots, c.Slot)
		}
	}
	if len(r.going()) == 0 {
		return nil
	}
	release, err := r.LockSlots(ctx, slots...)
	if err == nil {
		r.releases = append(r.releases, release)
	}
	return err
}

func (r *run) close() {
	if r.testbed != nil {
		r.testbed.Close()
	}
	for _, release := range slices.Backward(r.releases) {
		release()
	}
}
