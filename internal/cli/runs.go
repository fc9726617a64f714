package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// recorded is run for a command whose results are stored. Its work adds them to the record.
func (a *app) recorded(work func(ctx context.Context, d *driver.Driver, args []string, record *runs.Run) error) func(*cobra.Command, []string) error {
	return a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
		record := d.NewRun(ctx, a.args)
		err := work(ctx, d, args, record)
		// A call that was turned down has run nothing.
		if len(record.Nodes) > 0 || slices.ContainsFunc(record.Cells, func(c *runs.Cell) bool { return c.Outcome != runs.Unsupported }) {
			d.Store(record)
			hintAtReport(record)
		}
		return err
	})
}

// showCells is the end of build and smoke.
func (a *app) showCells(r report.Cells, record *runs.Run) error {
	for _, c := range r.Cells {
		record.Cells = append(record.Cells, runs.NewCell(c))
	}
	return show(a, r, r.WriteResults, r.Failed())
}

func hintAtReport(record *runs.Run) {
	if record.IsStored() && slices.ContainsFunc(record.Cells, func(c *runs.Cell) bool { return c.Outcome == runs.Fail }) {
		fmt.Fprintf(os.Stderr, "For a bug report: mpiport report %s --bundle\n", record.ID)
	}
}
