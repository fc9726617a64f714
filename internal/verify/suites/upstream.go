package suites

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// upstreamTimeLimit is what upstream gives a test whose entry names no limit.
const upstreamTimeLimit = 180 * time.Second

// prepareUpstream compiles the stack's own tests from its source, which it removes again.
func prepareUpstream(ctx context.Context, r *Runner, t test) (runFunc, error) {
	if r.bed.Recipe.TestSuite == nil {
		return always(skipped("", "recipe "+r.bed.Recipe.Name+" names no test suite in its source")), nil
	}
	if r.Source == nil {
		return always(skipped("", "this command fetches no source; run it with mpiport smoke")), nil
	}
	tree := filepath.Join(r.bed.WorkDir, "source")
	defer os.RemoveAll(tree)
	r.bed.Say("unpacking the source, for its tests")
	if err := r.Source(ctx, tree); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return always(skipped("", "the source cannot be had: "+strings.Join(strings.Fields(err.Error()), " "))), nil
	}
	build := suiteBuild{bed: r.bed, cc: r.Compiler, suite: r.bed.Recipe.TestSuite, tree: tree, programs: filepath.Join(r.bed.WorkDir, t.name)}
	entries, err := build.entries()
	if err != nil {
		return always(skipped("", "the source's test suite is not as the recipe says: "+err.Error())), nil
	}
	if entries, err = pickEntries(entries, r.UpstreamOnly); err != nil {
		return nil, err
	}
	failures, err := build.compile(ctx, entries)
	if err != nil {
		return nil, err
	}
	nodeDir, err := r.bed.Node.Provide(ctx, build.programs)
	return func(ctx context.Context) ([]Case, error) { return runUpstream(ctx, r, nodeDir, entries, failures) }, err
}

func pickEntries(entries []upstreamEntry, globs []string) ([]upstreamEntry, error) {
	for _, glob := range globs {
		if !slices.ContainsFunc(entries, func(e upstreamEntry) bool { return e.matches(glob) }) {
			return nil, usage.Errorf("--upstream-only %q matches none of upstream's %d tests; their names are like %s", glob, len(entries), entries[0].program)
		}
	}
	return slices.DeleteFunc(entries, func(e upstreamEntry) bool { return len(globs) > 0 && !slices.ContainsFunc(globs, e.matches) }), nil
}

func runUpstream(ctx context.Context, r *Runner, nodeDir string, entries []upstreamEntry, failures map[string]*launch.CompileError) ([]Case, error) {
	var cases []Case
	for i, e := range entries {
		switch {
		case e.skip != "":
			cases = append(cases, skipped(e.name(), e.skip))
		case failures[e.program] != nil:
			cases = append(cases, uncompiled(e.name(), doesNotCompile, failures[e.program]))
		default:
			r.bed.Say("running %s (%d of %d)", e.name(), i+1, len(entries))
			c, err := runEntry(ctx, r, nodeDir, e)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}

func runEntry(ctx context.Context, r *Runner, nodeDir string, e upstreamEntry) (Case, error) {
	job := launch.Job{
		Name: result.UpstreamTest + "-" + path.Base(e.program), Command: append([]string{filepath.Join(nodeDir, e.program)}, e.args...),
		Env: map[string]string{}, Timeout: r.bed.ScaledTimeout(cmp.Or(e.limit, upstreamTimeLimit)),
	}
	for _, pair := range e.env {
		name, value, _ := strings.Cut(pair, "=")
		job.Env[name] = value
	}
	began := time.Now()
	c, err := r.runSized(ctx, result.UpstreamTest, e.name(), e.ranks, job, &upstreamOutput{suite: r.bed.Recipe.TestSuite})
	c.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return c, err
}

// upstreamOutput counts nothing as progress: a test has one limit for its whole run.
type upstreamOutput struct {
	excerpt
	suite  *recipe.TestSuite
	passed bool
	// failed is the line in which the test counted its errors.
	failed string
}

func (o *upstreamOutput) Parse(line string) (progress, decided bool) {
	if _, found := o.suite.Passed.Find(line); found {
		o.passed = true
		return false, false
	}
	if groups, found := o.suite.Failed.Find(line); found {
		o.failed = fmt.Sprintf("it found %s errors", groups[0])
	}
	o.add(line)
	return false, false
}

func (o *upstreamOutput) judge(c *Case) {
	switch {
	case o.failed != "":
		c.fail(result.Corrupt, o.failed)
	case c.Verdict == result.Fail:
	case !o.passed:
		c.fail(result.Crash, "it ended without saying that it passed")
	case len(o.lines()) > 0:
		c.Note = "it passed, but the job also printed: " + o.lines()[0]
	}
}
