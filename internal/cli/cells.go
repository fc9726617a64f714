package cli

import (
	"cmp"
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/catalog"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/usage"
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
	var req driver.Build
	cmd := &cobra.Command{
		Use:     "build PLATFORM",
		Short:   "Fetch, patch, build, install and smoke-test a platform's stacks",
		Example: "  mpiport build aarch64\n  mpiport build native --stack openmpi@4.1.4 --with verbs --on slurm --nodes 2",
		Args:    onePlatform,
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			req.Platform = args[0]
			r, err := d.Build(ctx, req)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteResults, r.Failed())
		}),
	}
	flags := cmd.Flags()
	cellFlags(flags, &req.Cells)
	testFlags(flags, &req.Tests)
	flags.StringVar(&req.Prefix, "prefix", "", "install into `DIR`, which is new, empty or an install of mpiport's")
	flags.IntVarP(&req.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "build on at most `N` cores, for all stacks together")
	flags.BoolVar(&req.Clean, "clean", false, "build from the tarball, ignoring every cache")
	flags.BoolVar(&req.NoSmoke, "no-smoke", false, "install without testing")
	return cmd
}

func (a *app) smoke() *cobra.Command {
	var (
		cells driver.Cells
		tests driver.Tests
	)
	cmd := &cobra.Command{
		Use:     "smoke [PLATFORM] (--stack NAME | --prefix DIR)",
		Short:   "Test an MPI that is already installed",
		Example: "  mpiport smoke aarch64 --stack mpich --on qemu-user\n  mpiport smoke --prefix /opt/mpi --on 'ssh:n[01-02]' --program ring.c",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			if cells.Platform = optional(args); cells.Prefix == "" {
				if cells.Platform == "" && len(cells.Stacks) == 0 {
					return usage.Errorf("say what to test: a platform, --stack NAME or --prefix DIR")
				}
				cells.Platform = cmp.Or(cells.Platform, catalog.Native)
			}
			r, err := d.Smoke(ctx, cells, tests)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteResults, r.Failed())
		}),
	}
	cellFlags(cmd.Flags(), &cells)
	testFlags(cmd.Flags(), &tests)
	cmd.Flags().StringVar(&cells.Prefix, "prefix", "", "test the MPI in `DIR`, whoever built it")
	for _, picksABuild := range []string{"with", "without", "without-patch", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("prefix", picksABuild)
	}
	return cmd
}
