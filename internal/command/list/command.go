// Package list is mpiport list.
package list

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
)

// Command is mpiport list.
func Command(a *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the platforms and the stacks, and what has been proven where",
		Args:  cobra.NoArgs,
		RunE: a.Run(func(_ context.Context, w *workspace.Workspace, _ []string) error {
			r := report.NewList(w.Catalog)
			return cli.Show(a, r, r.WriteText, false)
		}),
	}
}
