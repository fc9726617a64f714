// Package build is mpiport build.
package build

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/remote"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Command is mpiport build.
func Command(a *cli.App) *cobra.Command {
	var (
		req                 pipeline.BuildRequest
		buildOn, packageDir string
		pack                bool
	)
	var cmd *cobra.Command
	cmd = &cobra.Command{
		Use:     "build PLATFORM",
		Short:   "Fetch, patch, build, install and smoke-test a platform's stacks",
		Example: "  mpiport build aarch64\n  mpiport build native --stack openmpi@4.1.4 --with verbs --on slurm --nodes 2",
		Args:    cli.OnePlatform,
		RunE: a.Recorded(func(ctx context.Context, w *workspace.Workspace, args []string, record *runs.Run) error {
			req.Platform = args[0]
			r, err := build(ctx, w, req, buildOn, a.RemoteBuild(cmd.Flags()))
			if pack || packageDir != "" {
				err = cmp.Or(err, packAll(ctx, w, r, cmp.Or(packageDir, "."), req.FactsFile))
			}
			return a.ShowCells(r, err, record)
		}),
	}
	flags := cmd.Flags()
	cli.CellFlags(flags, &req.Query)
	cli.BuildFlags(flags, &req)
	flags.StringVar(&req.Prefix, "prefix", "", "install into `DIR`, which is new, empty or an install of mpiport's")
	flags.StringVar(&buildOn, "build-on", "", "build and test natively on the `NODE` ssh:HOST or slurm[:PARTITION]")
	flags.BoolVar(&pack, "package", false, "also make a tarball of each install, in the working directory")
	flags.StringVar(&packageDir, "package-dir", "", "make those tarballs in `DIR`")
	return cmd
}

func build(ctx context.Context, w *workspace.Workspace, req pipeline.BuildRequest, buildOn string, there remote.Build) (_ report.Cells, err error) {
	if buildOn == "" {
		return pipeline.Build(ctx, w, req)
	}
	if there.Node, err = nodespec.Parse(buildOn); err != nil {
		return report.Cells{}, err
	}
	return there.Run(ctx, w, req)
}
