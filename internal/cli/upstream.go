package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/command/upstream"
	"github.com/mpiport/mpiport/internal/driver"
)

func githubFlags(flags *pflag.FlagSet, o *github.Options) {
	o.Timeout, o.Wait = 20*time.Second, 3*time.Minute
	flags.StringVar(&o.URL, "github-url", "", "ask the GitHub Enterprise server at `URL` (default $GITHUB_API_URL, else github.com)")
	flags.Var((*span)(&o.Timeout), "timeout", "give up a request to GitHub after this long")
	flags.Var((*span)(&o.Wait), "wait", "wait for GitHub's rate limits this long at most, in all")
}

func (a *app) upstream() *cobra.Command {
	var (
		req   driver.Upstream
		check bool
	)
	cmd := &cobra.Command{
		Use:     "upstream [STACK...]",
		Short:   "List the versions that are newer than each recipe's, or add one",
		Example: "  mpiport upstream --rc\n  mpiport upstream --stack mpich --add\n  mpiport upstream --stack openmpi@4.1.9 --add",
		Args:    cobra.ArbitraryArgs,
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			req.Stacks, req.GitHub.Token = append(req.Stacks, args...), a.token
			r, err := d.Upstream(ctx, req)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, r.Failed() || check && r.Has(upstream.Behind))
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&req.Stacks, "stack", nil, "only the stack `NAME`, or with --add NAME@VERSION; the same as an argument (default: all)")
	flags.BoolVar(&req.Candidates, "rc", false, "count release candidates, alphas and betas too")
	flags.BoolVar(&req.Add, "add", false, "download the newest version, pin it in the recipe, and try the patches on it")
	flags.BoolVar(&check, "check", false, "exit with 1 if there is a newer version")
	githubFlags(flags, &req.GitHub)
	cmd.MarkFlagsMutuallyExclusive("add", "check")
	return cmd
}
