// Package doctor is mpiport doctor, which names and installs the packages that a build needs.
package doctor

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport doctor.
func Command(a *cli.App) *cobra.Command {
	var req Request
	cmd := &cobra.Command{
		Use:   "doctor [PLATFORM...]",
		Short: "Name the packages that this machine lacks for some platforms, or for all",
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if req.Platforms = args; req.User && !req.Install {
				return usage.Errorf("--user says where --install installs; give both")
			}
			r, err := Run(ctx, w, req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, !r.OK())
		}),
	}
	cli.OptionFlags(cmd.Flags(), &req.Selection)
	cmd.Flags().BoolVar(&req.Install, "install", false, "install them: the system's packages with root, and else into MPIPORT_HOME")
	cmd.Flags().BoolVar(&req.User, "user", false, "install only into MPIPORT_HOME, even with root")
	return cmd
}
