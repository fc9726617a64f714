package upstream

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport upstream.
func Command(a *cli.App) *cobra.Command {
	var (
		req   request
		check bool
	)
	cmd := &cobra.Command{
		Use:     "upstream [STACK...]",
		Short:   "List the versions that are newer than each recipe's, or add one",
		Example: "  mpiport upstream --rc\n  mpiport upstream --stack mpich --add\n  mpiport upstream --stack openmpi@4.1.9 --add",
		Args:    cobra.ArbitraryArgs,
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			req.Stacks, req.GitHub.Token = append(req.Stacks, args...), a.Token
			r, err := run(ctx, w, req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, r.Failed() || check && r.Has(Behind))
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&req.Stacks, "stack", nil, "only the stack `NAME`, or with --add NAME@VERSION; the same as an argument (default: all)")
	flags.BoolVar(&req.Candidates, "rc", false, "count release candidates, alphas and betas too")
	flags.BoolVar(&req.Add, "add", false, "download the newest version, pin it in the recipe, and try the patches on it")
	flags.BoolVar(&check, "check", false, "exit with 1 if there is a newer version")
	cli.GitHubFlags(flags, &req.GitHub)
	cmd.MarkFlagsMutuallyExclusive("add", "check")
	return cmd
}
