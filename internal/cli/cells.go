package cli

import (
	"cmp"
	"context"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func (a *app) plan() *cobra.Command {
	var (
		cells driver.Cells
		on    driver.On
	)
	cmd := &cobra.Command{
		Use:   "plan PLATFORM",
		Short: "Show what would be built, and the reason for each flag and patch",
		Args:  onePlatform,
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			cells.Platform = args[0]
			r, err := d.Plan(ctx, cells, on)
			if err != nil {
				return err
			}
			return show(a, r, r.WritePlans, false)
		}),
	}
	cellFlags(cmd.Flags(), &cells)
	onFlags(cmd.Flags(), &on)
	cmd.Flags().StringVar(&cells.Prefix, "prefix", "", "plan an install into `DIR`")
	return cmd
}

func (a *app) build() *cobra.Command {
	var (
		req     driver.Build
		buildOn string
		pack    bool
	)
	var cmd *cobra.Command
	cmd = &cobra.Command{
		Use:     "build PLATFORM",
		Short:   "Fetch, patch, build, install and smoke-test a platform's stacks",
		Example: "  mpiport build aarch64\n  mpiport build native --stack openmpi@4.1.4 --with verbs --on slurm --nodes 2",
		Args:    onePlatform,
		RunE: a.recorded(func(ctx context.Context, d *driver.Driver, args []string, record *runs.Run) error {
			if req.Platform = args[0]; pack {
				req.PackageDir = cmp.Or(req.PackageDir, ".")
			}
			build := d.Build
			if buildOn != "" {
				build = func(ctx context.Context, req driver.Build) (report.Cells, error) {
					return d.BuildOn(ctx, req, a.elsewhere(cmd.Flags(), buildOn))
				}
			}
			r, err := build(ctx, req)
			if err != nil {
				return err
			}
			return a.showCells(r, record)
		}),
	}
	flags := cmd.Flags()
	cellFlags(flags, &req.Cells)
	buildFlags(flags, &req)
	flags.StringVar(&req.Prefix, "prefix", "", "install into `DIR`, which is new, empty or an install of mpiport's")
	flags.StringVar(&buildOn, "build-on", "", "build and test natively on the `NODE` ssh:HOST or slurm[:PARTITION]")
	flags.BoolVar(&pack, "package", false, "also make a tarball of each install, in the working directory")
	flags.StringVar(&req.PackageDir, "package-dir", "", "make those tarballs in `DIR`")
	return cmd
}

// buildFlags say how to build and test, whatever the cells.
func buildFlags(flags *pflag.FlagSet, req *driver.Build) {
	testFlags(flags, &req.Tests)
	durationFlag(flags, &req.Tests)
	flags.IntVarP(&req.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "build on at most `N` cores, for all stacks together")
	flags.BoolVar(&req.Clean, "clean", false, "build from the tarball, ignoring every cache")
	flags.BoolVar(&req.NoSmoke, "no-smoke", false, "install without testing")
}
