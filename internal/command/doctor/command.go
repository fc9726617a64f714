// Package doctor is mpiport doctor, which names and installs the packages that a build needs.
package doctor

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// Command is mpiport doctor.
func Command(a *cli.App) *cobra.Command {
	var (
		selection plan.Selection
		install   bool
	)
	cmd := &cobra.Command{
		Use:   "doctor [PLATFORM...]",
		Short: "Name the packages that this machine lacks for some platforms, or for all",
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			r, err := Run(ctx, w, args, selection, install)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, !r.OK())
		}),
	}
	cli.OptionFlags(cmd.Flags(), &selection)
	cmd.Flags().BoolVar(&install, "install", false, "install them, as root or through sudo")
	return cmd
}
