package driver

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/command/matrix"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Matrix picks cells, as the flags of matrix do.
type Matrix struct {
	matrix.Filter
	Shard        runs.Shard
	ChangedSince string
}

func (d *Driver) pick(ctx context.Context, req Matrix) (matrix.Matrix, []matrix.Cell, error) {
	m := matrix.Matrix{Catalog: d.Catalog, Filter: req.Filter, Native: d.Host.Arch}
	// They are in no plan, and yet no cell is built while they are wrong.
	if _, err := d.Catalog.Rules(); err != nil {
		return m, nil, err
	}
	cells, err := m.Cells()
	if err == nil && req.ChangedSince != "" {
		cells, err = d.changedCells(ctx, m, cells, req.ChangedSince)
	}
	return m, matrix.InShard(req.Shard, cells), err
}

// ListMatrix plans the cells for this machine, or each for its runner.
func (d *Driver) ListMatrix(ctx context.Context, req Matrix, forRunners bool) (matrix.List, error) {
	list := matrix.List{Schema: result.Schema, Cells: []*runs.Cell{}}
	m, cells, err := d.pick(ctx, req)
	if err != nil {
		return list, err
	}
	for _, c := range cells {
		host := d.Host
		if forRunners {
			_, host = matrix.RunnerOf(c)
		}
		p, err := m.Plan(c, host)
		if err != nil {
			return list, err
		}
		list.Cells = append(list.Cells, matrix.Planned(p))
	}
	return list, nil
}

// GitHubMatrix plans the cells for their runners.
func (d *Driver) GitHubMatrix(ctx context.Context, req Matrix) (matrix.GitHub, error) {
	m, cells, err := d.pick(ctx, req)
	if err != nil {
		return matrix.GitHub{}, err
	}
	return m.GitHub(cells)
}

// MatrixRun asks for the cells to be built and tested.
type MatrixRun struct {
	Matrix
	// Build says how, for every cell.
	Build Build
	// Slurm holds the flags for the cells' jobs, of which MaxJobs are submitted at a time.
	Slurm   Elsewhere
	MaxJobs int
}

// matrixRun is a matrix under way. The record has a cell for each of the cells, in their order.
type matrixRun struct {
	*Driver
	matrix.Matrix
	req    MatrixRun
	cells  []matrix.Cell
	record *runs.Run
}

// RunMatrix fills in the record, and stores it whenever cells end, so that an interruption loses none.
func (d *Driver) RunMatrix(ctx context.Context, req MatrixRun, record *runs.Run) (err error) {
	// What is wrong for every cell is refused once.
	_, noFetcher := d.fetcher()
	if err := errors.Join(req.Build.check(), req.Build.on().check(), noFetcher); err != nil {
		return err
	}
	run := &matrixRun{Driver: d, req: req, record: record}
	if run.Matrix, run.cells, err = d.pick(ctx, req.Matrix); err != nil {
		return err
	}
	record.Shard = req.Shard.String()
	if req.Build.on().kind() == "slurm" {
		return run.onSlurm(ctx)
	}
	waiting := run.begin(func(matrix.Cell) plan.Host { return d.Host })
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
func (run *matrixRun) begin(hostOf func(matrix.Cell) plan.Host) (waiting []int) {
	for i, c := range run.cells {
		p, err := run.Matrix.Plan(c, hostOf(c))
		if err != nil {
			run.record.Cells = append(run.record.Cells, runs.NewCell(refused(c, err)))
			continue
		}
		if run.record.Cells = append(run.record.Cells, matrix.Planned(p)); p.Unsupported == nil {
			waiting = append(waiting, i)
		}
	}
	run.Store(run.record)
	return waiting
}

func refused(c matrix.Cell, err error) *result.Cell {
	res := result.NewCell(c.Platform.Name, c.Recipe.Name, c.Version.String(), "")
	fail(res, "not-built", err)
	return res
}

// buildTogether builds cells of one platform side by side. If the call is refused, each is tried alone, to see for which.
func (run *matrixRun) buildTogether(ctx context.Context, indices []int) {
	var cells []matrix.Cell
	for _, i := range indices {
		cells = append(cells, run.cells[i])
	}
	req := run.request(cells...)
	run.say("== %s: %s", req.Platform, strings.Join(req.Stacks, ", "))
	restore := keepEnvironment()
	built, err := run.Build(ctx, req)
	restore()
	switch {
	case ctx.Err() != nil:
	case err == nil:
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

func (run *matrixRun) request(cells ...matrix.Cell) Build {
	req := run.req.Build
	req.Cells = Cells{Platform: cells[0].Platform.Name, Selection: run.SelectionOf(cells...)}
	return req
}

func (run *matrixRun) end(i int, res *result.Cell) {
	c := runs.NewCell(res)
	matrix.Judge(c, run.req.Build.Options)
	run.record.Cells[i] = c
	run.say("== %s: %s", c.Name(), c.Outcome)
	run.Store(run.record)
}

// keepEnvironment stops one platform's modules from reaching the next.
func keepEnvironment() (restore func()) {
	before := os.Environ()
	return func() {
		os.Clearenv()
		for _, pair := range before {
			name, value, _ := strings.Cut(pair, "=")
			_ = os.Setenv(name, value)
		}
	}
}
