package cli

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
	"github.com/mpiport/mpiport/internal/command/compare"
	"github.com/mpiport/mpiport/internal/driver"
)

// comparison is the command line of compare.
type comparison struct {
	driver.Compare
	runs         count
	duration     span
	resume, show string
	// all has every flag, and tests those that are kept with the runs.
	all, tests *pflag.FlagSet
}

func (a *app) compare() *cobra.Command {
	c := &comparison{tests: pflag.NewFlagSet("tests", pflag.ContinueOnError)}
	cmd := &cobra.Command{
		Use:   "compare [PLATFORM] (--stack NAME | --prefix DIR)...",
		Short: "Test several stacks in turn, and say which should be the default",
		Example: "  mpiport compare native --stack mpich --prefix /opt/intel/oneapi/mpi/latest --runs 100\n" +
			"  mpiport compare --prefix /opt/a --prefix /opt/b --on slurm --nodes 8 --test wireup,soak --duration 6h\n" +
			"  mpiport compare --resume last",
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			c.Platform = optional(args)
			journal, err := c.run(ctx, d)
			if journal == nil || err != nil && ctx.Err() == nil && len(journal.Runs) == 0 {
				return err
			}
			r := journal.Report()
			return errors.Join(err, show(a, r, r.WriteText, err == nil && r.Failed()))
		}),
	}
	c.all = cmd.Flags()
	cellFlags(c.all, &c.Cells)
	testFlags(c.tests, &c.Tests)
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

func (c *comparison) run(ctx context.Context, d *driver.Driver) (*compare.Journal, error) {
	goal := compare.Goal{Runs: int(c.runs), Seconds: time.Duration(c.duration).Seconds()}
	switch {
	case c.all.Changed("repeat"):
		return nil, usage.Errorf("compare has no --repeat; give --runs N")
	case goal.Runs > compare.MaxRuns:
		return nil, usage.Errorf("--runs %d: give a count from 1 to %d", goal.Runs, compare.MaxRuns)
	case c.all.Changed("show"):
		if err := c.only("show"); err != nil {
			return nil, err
		}
		return d.Comparison(c.show)
	case c.all.Changed("resume"):
		return c.goOn(ctx, d, goal)
	case c.Platform == "" && len(c.Stacks)+len(c.Prefixes) == 0:
		return nil, usage.Errorf("say what to compare: a platform, or two or more of --stack NAME and --prefix DIR")
	}
	c.Goal, c.Flags = cmp.Or(goal, compare.DefaultGoal()), givenFlags(c.tests)
	return d.Compare(ctx, c.Compare)
}

func (c *comparison) goOn(ctx context.Context, d *driver.Driver, goal compare.Goal) (*compare.Journal, error) {
	if err := c.only("resume", "runs", "duration"); err != nil {
		return nil, err
	}
	stored, err := d.Comparison(c.resume)
	if err != nil {
		return nil, err
	}
	for _, flag := range stored.Setup.Flags {
		name, value, _ := strings.Cut(flag, "=")
		if err := c.tests.Set(name, value); err != nil {
			return nil, usage.Errorf("%s:1: %w; resume it with the mpiport that began it", stored.Path, err)
		}
	}
	return d.Resume(ctx, stored.Path, c.Tests, goal)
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
		if !f.Changed && f.Name != argumentFlag {
			return
		}
		values := []string{f.Value.String()}
		if list, isList := f.Value.(interface{ GetSlice() []string }); isList {
			values = list.GetSlice()
		}
		placeholder, _ := pflag.UnquoteUsage(f)
		for _, value := range values {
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
