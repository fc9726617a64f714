// Package plan is mpiport plan, which shows what would be built and why.
package plan

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport plan.
func Command(a *cli.App) *cobra.Command {
	var (
		q  pipeline.Query
		on testbed.On
	)
	cmd := &cobra.Command{
		Use:   "plan PLATFORM",
		Short: "Show what would be built, and the reason for each flag and patch",
		Args:  cli.OnePlatform,
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			q.Platform = args[0]
			cells, bed, err := pipeline.Plan(ctx, w, q, on)
			if err != nil {
				return err
			}
			bed.Close()
			for _, c := range cells {
				pipeline.SayNotices(w, c.Plan, c.Plan.Faults...)
			}
			r := pipeline.Report(cells)
			return cli.Show(a, r, r.WritePlans, false)
		}),
	}
	cli.CellFlags(cmd.Flags(), &q)
	cli.OnFlags(cmd.Flags(), &on)
	cmd.Flags().StringVar(&q.Prefix, "prefix", "", "plan an install into `DIR`")
	return cmd
}
