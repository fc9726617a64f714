// Package smoke is mpiport smoke, which tests an install alone, or in one job with that of another platform.
package smoke

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Command is mpiport smoke.
func Command(a *cli.App) *cobra.Command {
	var (
		q       pipeline.Query
		tests   pipeline.Tests
		against otherSide
		since   cli.Baseline
	)
	cmd := &cobra.Command{
		Use:   "smoke [PLATFORM] (--stack NAME | --prefix DIR)",
		Short: "Test an MPI that is already installed",
		Example: "  mpiport smoke aarch64 --stack mpich --on qemu-user\n  mpiport smoke --prefix /opt/mpi --on 'ssh:n[01-02]' --program ring.c\n" +
			"  mpiport smoke x86_64 --stack openmpi@4.1.4 --with heterogeneous --against i686",
		Args: cobra.MaximumNArgs(1),
		RunE: a.Recorded(func(ctx context.Context, w *workspace.Workspace, args []string, record *runs.Run) error {
			if q.Platform = cli.Optional(args); q.Prefix == "" {
				if q.Platform == "" && len(q.Stacks) == 0 {
					return usage.Errorf("say what to test: a platform, --stack NAME or --prefix DIR")
				}
				q.Platform = cmp.Or(q.Platform, catalog.Native)
			}
			if against == (otherSide{}) {
				baseline, err := since.Open(w)
				if err != nil {
					return err
				}
				r, err := pipeline.Smoke(ctx, w, q, tests, baseline)
				return a.ShowCells(r, err, record)
			}
			r, err := runMixed(ctx, w, q, against, tests)
			if len(r.Cells) == 0 {
				return err
			}
			for _, c := range r.Cells {
				stored := runs.NewCell(c.Cell)
				stored.Mixing, record.Cells = &c.Mixing, append(record.Cells, stored)
			}
			return cmp.Or(err, cli.Show(a, r, r.WriteResults, r.Failed()))
		}),
	}
	cli.CellFlags(cmd.Flags(), &q)
	cli.TestFlags(cmd.Flags(), &tests)
	cli.DurationFlag(cmd.Flags(), &tests)
	cmd.Flags().StringVar(&q.Prefix, "prefix", "", "test the MPI in `DIR`, whoever built it")
	cmd.Flags().Var((*cli.Word)(&against.Platform), "against", "run one job across this platform and `PLATFORM`, building what is missing")
	cmd.Flags().Var((*cli.Word)(&against.Prefix), "against-prefix", "take the other side of that job from `DIR`, whoever built it")
	cmd.Flags().Var((*cli.Word)(&tests.Wrap), "wrap", "start each rank, and the probe of CMA, under a shell's `COMMAND`, such as 'apptainer exec IMAGE'")
	since.AddFlag(cmd.Flags())
	for _, mixed := range []string{"against", "against-prefix"} {
		cmd.MarkFlagsMutuallyExclusive(mixed, "baseline")
		cmd.MarkFlagsMutuallyExclusive(mixed, "wrap")
	}
	for _, picksABuild := range []string{"with", "without", "without-patch", "patch", "source", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("prefix", picksABuild)
	}
	return cmd
}
