package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func (a *app) smoke() *cobra.Command {
	var (
		cells   driver.Cells
		tests   driver.Tests
		against driver.Against
	)
	cmd := &cobra.Command{
		Use:   "smoke [PLATFORM] (--stack NAME | --prefix DIR)",
		Short: "Test an MPI that is already installed",
		Example: "  mpiport smoke aarch64 --stack mpich --on qemu-user\n  mpiport smoke --prefix /opt/mpi --on 'ssh:n[01-02]' --program ring.c\n" +
			"  mpiport smoke x86_64 --stack openmpi@4.1.4 --with heterogeneous --against i686",
		Args: cobra.MaximumNArgs(1),
		RunE: a.recorded(func(ctx context.Context, d *driver.Driver, args []string, record *runs.Run) error {
			if cells.Platform = optional(args); cells.Prefix == "" {
				if cells.Platform == "" && len(cells.Stacks) == 0 {
					return usage.Errorf("say what to test: a platform, --stack NAME or --prefix DIR")
				}
				cells.Platform = cmp.Or(cells.Platform, catalog.Native)
			}
			if against != (driver.Against{}) {
				r, err := d.SmokeMixed(ctx, cells, against, tests)
				if err != nil {
					return err
				}
				for _, c := range r.Cells {
					stored := runs.NewCell(c.Cell)
					stored.Mixing, record.Cells = &c.Mixing, append(record.Cells, stored)
				}
				return show(a, r, r.WriteResults, r.Failed())
			}
			r, err := d.Smoke(ctx, cells, tests)
			if err != nil {
				return err
			}
			return a.showCells(r, record)
		}),
	}
	cellFlags(cmd.Flags(), &cells)
	testFlags(cmd.Flags(), &tests)
	durationFlag(cmd.Flags(), &tests)
	cmd.Flags().StringVar(&cells.Prefix, "prefix", "", "test the MPI in `DIR`, whoever built it")
	cmd.Flags().Var((*word)(&against.Platform), "against", "run one job across this platform and `PLATFORM`, building what is missing")
	cmd.Flags().Var((*word)(&against.Prefix), "against-prefix", "take the other side of that job from `DIR`, whoever built it")
	for _, picksABuild := range []string{"with", "without", "without-patch", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("prefix", picksABuild)
	}
	return cmd
}
