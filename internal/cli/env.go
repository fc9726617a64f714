package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/install/userenv"
)

func (a *app) env() *cobra.Command {
	var (
		cells  driver.Cells
		on     driver.On
		format string
	)
	cmd := &cobra.Command{
		Use:     "env [PLATFORM] (--stack NAME | --prefix DIR)",
		Short:   "Print the shell settings, or a module file, for an install",
		Example: "  eval \"$(mpiport env --stack mpich)\"\n  mpiport env --prefix /opt/mpi --on slurm --format lmod > modulefiles/mpi.lua",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			if format = strings.ToLower(format); slices.Contains([]string{"shell", "bash", "zsh"}, format) {
				format = "sh"
			}
			if !slices.Contains(userenv.Formats(), format) {
				return usage.Errorf("--format: %s", usage.Unknown("format", format, userenv.Formats()))
			}
			if cells.Platform = optional(args); cells.Prefix == "" {
				cells.Platform = cmp.Or(cells.Platform, catalog.Native)
			}
			r, err := d.Env(ctx, cells, on)
			if err != nil {
				return err
			}
			return show(a, r, func(w io.Writer) error { return r.Write(w, format) }, false)
		}),
	}
	cellFlags(cmd.Flags(), &cells)
	onFlags(cmd.Flags(), &on)
	cmd.Flags().StringVar(&cells.Prefix, "prefix", "", "the MPI in `DIR`, whoever built it")
	cmd.Flags().StringVar(&format, "format", "sh", "print a `FORMAT`: sh or csh settings, or a tcl or lmod module file")
	return cmd
}
