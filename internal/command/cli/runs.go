package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Recorded is Run for a command whose results are stored. Its work adds them to the record.
func (a *App) Recorded(work func(ctx context.Context, w *workspace.Workspace, args []string, record *runs.Run) error) func(*cobra.Command, []string) error {
	return a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
		record := w.NewRun(ctx, a.args)
		err := work(ctx, w, args, record)
		// A call that was turned down has run nothing.
		if len(record.Nodes) > 0 || slices.ContainsFunc(record.Cells, func(c *runs.Cell) bool { return c.Outcome != runs.Unsupported }) {
			w.Store(record)
			hintAtReport(record)
		}
		return err
	})
}

func hintAtReport(record *runs.Run) {
	if record.IsStored() && slices.ContainsFunc(record.Cells, func(c *runs.Cell) bool { return c.Outcome == runs.Fail }) {
		fmt.Fprintf(os.Stderr, "For a bug report: mpiport report %s --bundle\n", record.ID)
	}
}

// ShowCells is the end of build and smoke. refusal is the error that came with the report, which has no cells if none could run.
func (a *App) ShowCells(r report.Cells, refusal error, record *runs.Run) error {
	if len(r.Cells) == 0 {
		return refusal
	}
	for _, c := range r.Cells {
		record.Cells = append(record.Cells, runs.NewCell(c))
	}
	return cmp.Or(refusal, Show(a, r, r.WriteResults, r.Failed()))
}
