// Package diagnose is mpiport diagnose, which names the failure in a log.
package diagnose

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport diagnose.
func Command(a *cli.App) *cobra.Command {
	req := request{Stdin: os.Stdin}
	cmd := &cobra.Command{
		Use:   "diagnose [LOG...]",
		Short: "Name the failure in a configure, compile or run log, and its remedy",
		Long: `Name the failure in a configure, compile or run log, and its remedy.

With no LOG, or with -, it reads standard input. Logs may be compressed.
Where a log holds what ibv_devinfo prints, the adapters are judged too.
Exit status 1 means a fatal finding. A site adds rules in its rules/ directory.`,
		Example: "  mpiport diagnose slurm-4711.out\n  make 2>&1 | mpiport diagnose\n  mpiport diagnose --stack openmpi@4.1.4 --facts node.json job.log.gz",
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if req.Logs = args; len(args) == 0 {
				if term.IsTerminal(int(os.Stdin.Fd())) {
					return usage.Errorf("name a log, pipe one in, or give - to paste one")
				}
				req.Logs = []string{standardInput}
			}
			r, err := run(ctx, w, req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, r.Failed())
		}),
	}
	cmd.Flags().StringVar(&req.Stack, "stack", "", "choose remedies for `NAME[@VERSION]` (default: what the log shows)")
	cmd.Flags().StringVar(&req.FactsFile, "facts", "", "rank the causes by the facts in `FILE`, from probe --json or ibv_devinfo -v")
	return cmd
}
