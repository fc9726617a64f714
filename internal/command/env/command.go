// Package env is mpiport env, which prints the settings that users need for an install.
package env

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport env.
func Command(a *cli.App) *cobra.Command {
	var (
		q      pipeline.Query
		on     testbed.On
		format string
	)
	cmd := &cobra.Command{
		Use:   "env [PLATFORM] (--stack NAME | --prefix DIR)",
		Short: "Print an install's shell settings, its module file, or its file for CMake, Meson or Spack",
		Example: "  eval \"$(mpiport env --stack mpich)\"\n  mpiport env --prefix /opt/mpi --on slurm --format lmod > modulefiles/mpi.lua\n" +
			"  mpiport env aarch64 --stack mpich --format cmake > aarch64.cmake",
		Args: cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if format = strings.ToLower(format); slices.Contains([]string{"shell", "bash", "zsh"}, format) {
				format = "sh"
			}
			if !slices.Contains(formats(), format) {
				return usage.Errorf("--format: %s", usage.Unknown("format", format, formats()))
			}
			if q.Platform = cli.Optional(args); q.Prefix == "" {
				q.Platform = cmp.Or(q.Platform, catalog.Native)
			}
			r, err := run(ctx, w, q, on)
			if err != nil {
				return err
			}
			return cli.Show(a, r, func(out io.Writer) error { return r.write(ctx, out, w, format, on.Spec) }, false)
		}),
	}
	cli.CellFlags(cmd.Flags(), &q)
	cli.OnFlags(cmd.Flags(), &on)
	cmd.Flags().StringVar(&q.Prefix, "prefix", "", "the MPI in `DIR`, whoever built it")
	cmd.Flags().StringVar(&format, "format", "sh", "print a `FORMAT`: sh or csh settings, a tcl or lmod module file, a cmake or meson cross file, or a spack external")
	return cmd
}
