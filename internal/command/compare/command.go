// Package compare is mpiport compare, which tests stacks in turn, keeps each run, and says which the runs favour.
package compare

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// comparison is the command line of compare.
type comparison struct {
	request
	runs         cli.Count
	duration     cli.Span
	resume, show string
	// all has every flag, and tests those that are kept with the runs.
	all, tests *pflag.FlagSet
}

// Command is mpiport compare.
func Command(a *cli.App) *cobra.Command {
	c := &comparison{tests: pflag.NewFlagSet("tests", pflag.ContinueOnError)}
	cmd := &cobra.Command{
		Use:   "compare [PLATFORM] (--stack NAME | --prefix DIR)...",
		Short: "Test several stacks in turn, and say which should be the default",
		Example: "  mpiport compare native --stack mpich --prefix /opt/intel/oneapi/mpi/latest --runs 100\n" +
			"  mpiport compare --prefix /opt/a --prefix /opt/b --on slurm --nodes 8 --test wireup,soak --duration 6h\n" +
			"  mpiport compare --resume last",
		Args: cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			c.Platform = cli.Optional(args)
			journal, err := c.run(ctx, w)
			if journal == nil || err != nil && ctx.Err() == nil && len(journal.Runs) == 0 {
				return err
			}
			r := journal.Report()
			return errors.Join(err, cli.Show(a, r, r.WriteText, err == nil && r.Failed()))
		}),
	}
	c.all = cmd.Flags()
	cli.CellFlags(c.all, &c.Query)
	cli.TestFlags(c.tests, &c.Tests)
	c.tests.Lookup("repeat").Hidden = true
	c.all.AddFlagSet(c.tests)
	c.all.StringArrayVar(&c.Prefixes, "prefix", nil, "also the MPI in `[STACK=]DIR`, whoever built it; may repeat")
	c.all.Var(&c.runs, "runs", "run each stack `N` times in all (default 29)")
	c.all.Var(&c.duration, "duration", "start rounds until the runs have taken this long in all, such as 6h")
	c.all.StringVar(&c.resume, "resume", "", "go on with the comparison in `FILE`, or with last")
	c.all.StringVar(&c.show, "show", "", "report on the comparison in `FILE`, or on last, and run nothing")
	cmd.MarkFlagsMutuallyExclusive("runs", "duration")
	return cmd
}

func (c *comparison) run(ctx context.Context, w *workspace.Workspace) (*Journal, error) {
	goal := Goal{Runs: int(c.runs), Seconds: time.Duration(c.duration).Seconds()}
	switch {
	case c.all.Changed("repeat"):
		return nil, usage.Errorf("compare has no --repeat; give --runs N")
	case goal.Runs > maxRuns:
		return nil, usage.Errorf("--runs %d: give a count from 1 to %d", goal.Runs, maxRuns)
	case c.all.Changed("show"):
		if err := c.only("show"); err != nil {
			return nil, err
		}
		return readStored(w, c.show)
	case c.all.Changed("resume"):
		return c.goOn(ctx, w, goal)
	case c.Platform == "" && len(c.Stacks)+len(c.Prefixes) == 0:
		return nil, usage.Errorf("say what to compare: a platform, or two or more of --stack NAME and --prefix DIR")
	}
	c.Goal, c.Flags = cmp.Or(goal, defaultGoal()), givenFlags(c.tests)
	return start(ctx, w, c.request)
}

func (c *comparison) goOn(ctx context.Context, w *workspace.Workspace, goal Goal) (*Journal, error) {
	if err := c.only("resume", "runs", "duration"); err != nil {
		return nil, err
	}
	stored, err := readStored(w, c.resume)
	if err != nil {
		return nil, err
	}
	for _, flag := range stored.Setup.Flags {
		name, value, _ := strings.Cut(flag, "=")
		if err := c.tests.Set(name, value); err != nil {
			return nil, usage.Errorf("%s:1: %w; resume it with the mpiport that began it", stored.Path, err)
		}
	}
	if err := cli.ReadNode(c.tests); err != nil {
		return nil, err
	}
	return resume(ctx, w, stored.Path, c.Tests, goal)
}

// only refuses whatever would change what a stored comparison is of.
func (c *comparison) only(allowed ...string) error {
	extra := c.Platform
	c.all.Visit(func(f *pflag.Flag) {
		if !slices.Contains(append(allowed, "json", "site"), f.Name) {
			extra = "--" + f.Name
		}
	})
	if extra != "" {
		return usage.Errorf("--%s takes the stacks, the node and the tests from its file; leave out %s", allowed[0], extra)
	}
	return nil
}

// givenFlags spells the flags that were given as NAME=VALUE, with files as they are found from any directory.
func givenFlags(flags *pflag.FlagSet) []string {
	given := []string{}
	flags.VisitAll(func(f *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(f)
		for _, value := range cli.Given(f) {
			if hosts, isFile := strings.CutPrefix(value, "ssh:@"); isFile && f.Name == "on" {
				value = "ssh:@" + absolute(hosts)
			} else if strings.HasPrefix(placeholder, "FILE") {
				value = absolute(value)
			}
			given = append(given, f.Name+"="+value)
		}
	})
	return given
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}
