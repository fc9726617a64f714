package matrix

import (
	"context"

	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// selection picks cells, as the flags of matrix do.
type selection struct {
	Filter
	Shard        runs.Shard
	ChangedSince string
}

func pick(ctx context.Context, w *workspace.Workspace, req selection) (Matrix, []Cell, error) {
	m := Matrix{Catalog: w.Catalog, Filter: req.Filter, Native: w.Host.Arch}
	// They are in no plan, and yet no cell is built while they are wrong.
	if _, err := w.Catalog.Rules(); err != nil {
		return m, nil, err
	}
	cells, err := m.Cells()
	if err == nil && req.ChangedSince != "" {
		cells, err = changedCells(ctx, w, m, cells, req.ChangedSince)
	}
	return m, inShard(req.Shard, cells), err
}

// list plans the cells for this machine, or each for its runner.
func list(ctx context.Context, w *workspace.Workspace, req selection, forRunners bool) (List, error) {
	planned := List{Schema: result.Schema, Cells: []*runs.Cell{}}
	m, cells, err := pick(ctx, w, req)
	if err != nil {
		return planned, err
	}
	for _, c := range cells {
		host := w.Host
		if forRunners {
			_, host = runnerOf(c)
		}
		p, err := m.Plan(c, host)
		if err != nil {
			return planned, err
		}
		planned.Cells = append(planned.Cells, plannedCell(p))
	}
	return planned, nil
}

// forGitHub plans the cells for their runners.
func forGitHub(ctx context.Context, w *workspace.Workspace, req selection) (GitHub, error) {
	m, cells, err := pick(ctx, w, req)
	if err != nil {
		return GitHub{}, err
	}
	return m.GitHub(cells)
}
