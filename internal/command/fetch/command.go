// Package fetch is mpiport fetch, which downloads sources and fills a mirror.
package fetch

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// Command is mpiport fetch.
func Command(a *cli.App) *cobra.Command {
	var (
		selection plan.Selection
		to        string
	)
	cmd := &cobra.Command{
		Use:     "fetch PLATFORM...",
		Short:   "Download and verify sources, or fill a mirror for a cluster with no network",
		Example: "  mpiport fetch aarch64 x86_64 --to mirror\n  mpiport fetch aarch64 --stack openmpi --with ucx --to mirror",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			r, err := Run(ctx, w, args, selection, to)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, r.Failed())
		}),
	}
	cli.OptionFlags(cmd.Flags(), &selection)
	cli.LibraryFlag(cmd.Flags(), &selection)
	cmd.Flags().StringVar(&to, "to", "", "copy the tarballs into `DIR`, for use as MPIPORT_MIRROR")
	return cmd
}
