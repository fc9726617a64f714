package bisect

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport bisect.
func Command(a *cli.App) *cobra.Command {
	var req request
	cmd := &cobra.Command{
		Use:   "bisect [PLATFORM] --stack S --good V --bad V",
		Short: "Find the first release or commit of a stack that fails a test",
		Long: `Find the first release or commit of a stack that fails the smoke tests, or your program.
After an interruption, the same command goes on where it stopped.`,
		Example: `  mpiport bisect --stack mpich --good 3.4.1 --bad 4.3.2 --test pingpong
  mpiport bisect --stack mvapich2 --tarballs releases --good 1.5 --bad 1.6rc1 --program ring.c --on ssh:n01,n02 --launcher mpirun_rsh
  mpiport bisect aarch64 --stack openmpi --git ompi --good v5.0.6 --bad HEAD`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			req.Platform = cli.Optional(args)
			r, err := run(ctx, w, req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, r.Verdict != Found)
		}),
	}
	flags := cmd.Flags()
	cli.ReleaseFlags(flags, &req.Query)
	cli.TestFlags(flags, &req.Tests)
	flags.Lookup("stack").Usage = "the stack's `NAME`; with --git, NAME@VERSION says which version the commits are"
	flags.Lookup("repeat").Usage = "call a revision good after `N` passes (default: by the failure rate at the bad end)"
	flags.StringVar(&req.Good, "good", "", "a `REVISION` that works")
	flags.StringVar(&req.Bad, "bad", "", "a newer `REVISION` that fails")
	flags.StringVar(&req.Tarballs, "tarballs", "", "bisect the release tarballs in `DIR`, and not the recipe's")
	flags.StringVar(&req.Git, "git", "", "bisect the commits of the checkout in `DIR`, which is only read")
	flags.BoolVar(&req.Restart, "restart", false, "forget the verdicts of an earlier run; builds are still reused")
	flags.IntVarP(&req.Jobs, "jobs", "j", runtime.GOMAXPROCS(0), "build on at most `N` cores")
	return cmd
}
