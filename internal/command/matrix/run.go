package matrix

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/remote"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// runRequest asks for the cells to be built and tested.
type runRequest struct {
	selection
	// Build says how, for every cell.
	Build pipeline.BuildRequest
	// Slurm holds the flags for the cells' jobs, of which MaxJobs are submitted at a time.
	Slurm   remote.Build
	MaxJobs int
}

// matrixRun is a matrix under way. The record has a cell for each of the cells, in their order.
type matrixRun struct {
	*workspace.Workspace
	Matrix
	req    runRequest
	cells  []Cell
	record *runs.Run
}

// runAll fills in the record, and stores it whenever cells end, so that an interruption loses none.
func runAll(ctx context.Context, w *workspace.Workspace, req runRequest, record *runs.Run) (err error) {
	// What is wrong for every cell is refused once.
	_, noFetcher := w.Fetcher()
	if err := errors.Join(req.Build.Check(), noFetcher); err != nil {
		return err
	}
	run := &matrixRun{Workspace: w, req: req, record: record}
	if run.Matrix, run.cells, err = pick(ctx, w, req.selection); err != nil {
		return err
	}
	record.Shard = req.Shard.String()
	if req.Build.Spec.Kind == nodespec.Slurm {
		return run.onSlurm(ctx)
	}
	waiting := run.begin(func(Cell) plan.Host { return w.Host })
	for len(waiting) > 0 && ctx.Err() == nil {
		platform := run.cells[waiting[0]].Platform
		end := slices.IndexFunc(waiting, func(i int) bool { return run.cells[i].Platform != platform })
		if end < 0 {
			end = len(waiting)
		}
		run.buildTogether(ctx, waiting[:end])
		waiting = waiting[end:]
	}
	return ctx.Err()
}

// begin records each cell as not run, and returns the indices of those that can be.
func (run *matrixRun) begin(hostOf func(Cell) plan.Host) (waiting []int) {
	for i, c := range run.cells {
		p, err := run.Plan(c, hostOf(c))
		if err != nil {
			run.record.Cells = append(run.record.Cells, runs.NewCell(refused(c, err)))
			continue
		}
		if run.record.Cells = append(run.record.Cells, plannedCell(p)); p.Unsupported == nil {
			waiting = append(waiting, i)
		}
	}
	run.Store(run.record)
	return waiting
}

// notBuilt is the finding for a cell that was refused. In a matrix that is a failure, and no wrong call.
const notBuilt = "not-built"

func refused(c Cell, err error) *result.Cell {
	res := result.NewCell(c.Platform.Name, c.Recipe.Name, c.Version.String(), "")
	res.Fail(notBuilt, err)
	return res
}

// buildTogether builds cells of one platform side by side. If the whole call is refused, each is tried alone, to see for which.
func (run *matrixRun) buildTogether(ctx context.Context, indices []int) {
	var cells []Cell
	for _, i := range indices {
		cells = append(cells, run.cells[i])
	}
	req := run.request(cells...)
	run.Say("== %s: %s", req.Platform, strings.Join(req.Stacks, ", "))
	built, err := pipeline.Build(ctx, run.Workspace, req)
	switch {
	case ctx.Err() != nil:
	case len(built.Cells) > 0:
		for n, i := range indices {
			run.end(i, built.Cells[n])
		}
	case len(indices) == 1:
		run.end(indices[0], refused(cells[0], err))
	default:
		for n := range indices {
			run.buildTogether(ctx, indices[n:n+1])
		}
	}
}

func (run *matrixRun) request(cells ...Cell) pipeline.BuildRequest {
	req := run.req.Build
	req.Query = pipeline.Query{Platform: cells[0].Platform.Name, Selection: run.SelectionOf(cells...)}
	return req
}

func (run *matrixRun) end(i int, res *result.Cell) {
	for n, f := range res.Findings {
		if f.ID == pipeline.Refused {
			res.Findings[n].ID = notBuilt
		}
	}
	c := runs.NewCell(res)
	judge(c, run.req.Build.Options)
	run.record.Cells[i] = c
	run.Say("== %s: %s", c.Name(), c.Outcome)
	run.Store(run.record)
}
