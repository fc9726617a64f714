// Package matrix is mpiport matrix, which picks the cells that CI builds, runs them and judges their results.
package matrix

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func matrixFlags(flags *pflag.FlagSet, m *selection) {
	flags.StringSliceVar(&m.Platforms, "platform", nil, "only the platforms that match `NAME`, which may be a glob; the same as an argument")
	cli.OptionFlags(flags, &m.Selection)
	flags.Lookup("stack").Usage = "only the cells of `NAME[@VERSION]`; one that has none is tried on every platform; may repeat"
	flags.Var(&m.Shard, "shard", "only part I of N")
	flags.Var((*cli.Word)(&m.ChangedSince), "changed-since", "only the cells whose plan has changed since git's `REF`")
}

// Command is mpiport matrix.
func Command(a *cli.App) *cobra.Command {
	var (
		req        selection
		forRunners bool
	)
	format := cli.OneOf("text", "github")
	cmd := &cobra.Command{
		Use:     "matrix [PLATFORM...]",
		Short:   "List the platform × stack cells, or run them",
		Example: "  mpiport matrix\n  mpiport matrix --changed-since origin/main --format github\n  mpiport matrix run --shard 1/4",
		Args:    cobra.ArbitraryArgs,
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if req.Platforms = append(req.Platforms, args...); format.Value == "github" {
				jobs, err := forGitHub(ctx, w, req)
				if err != nil {
					return err
				}
				// On one line, as a step's output must be.
				return json.NewEncoder(os.Stdout).Encode(jobs)
			}
			r, err := list(ctx, w, req, forRunners)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, false)
		}),
	}
	matrixFlags(cmd.Flags(), &req)
	cmd.Flags().Var(format, "format", "print as `FORMAT`: text, or github for a workflow's strategy.matrix")
	cmd.Flags().BoolVar(&forRunners, "for-runners", false, "plan each cell for its platform's CI runner, as --format github does, and not for this machine")
	cmd.AddCommand(runCommand(a))
	return cmd
}

func runCommand(a *cli.App) *cobra.Command {
	req := runRequest{MaxJobs: 16}
	perCell := pflag.NewFlagSet("", pflag.ContinueOnError)
	cmd := &cobra.Command{
		Use:     "run [PLATFORM...]",
		Short:   "Build and test the cells, and go on past a failure",
		Example: "  mpiport matrix run 'aarch64-*' --stack mpich\n  mpiport matrix run --on slurm -j 16 --time-limit 1h",
		Args:    cobra.ArbitraryArgs,
		RunE: a.Recorded(func(ctx context.Context, w *workspace.Workspace, args []string, record *runs.Run) error {
			req.Platforms, req.Slurm = append(req.Platforms, args...), a.RemoteBuild(perCell)
			if err := runAll(ctx, w, req, record); err != nil && ctx.Err() == nil {
				return err
			}
			return cli.Show(a, record, summary.Of(record).WriteDetails, record.Failed())
		}),
	}
	matrixFlags(cmd.Flags(), &req.selection)
	cli.BuildFlags(perCell, &req.Build)
	cmd.Flags().AddFlagSet(perCell)
	cmd.Flags().Lookup("on").Usage = "test on this `NODE`, as build does; with slurm[:PARTITION], build and test each cell in a job of its own"
	cmd.Flags().Var((*cli.Count)(&req.MaxJobs), "max-jobs", "have at most `N` Slurm jobs at a time")
	return cmd
}
