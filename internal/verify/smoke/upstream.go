package smoke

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
)

// upstreamTimeLimit is what upstream gives a test whose entry names no limit.
const upstreamTimeLimit = 180 * time.Second

// prepareUpstream compiles the stack's own tests from its source, which it removes again.
func (s *session) prepareUpstream(ctx context.Context) (runner, error) {
	if s.Recipe.TestSuite == nil {
		return skipping("recipe " + s.Recipe.Name + " names no test suite in its source"), nil
	}
	if s.Source == nil {
		return skipping("this command fetches no source; run it with mpiport smoke"), nil
	}
	tree := filepath.Join(s.WorkDir, "source")
	defer os.RemoveAll(tree)
	s.say("unpacking the source, for its tests")
	if err := s.Source(ctx, tree); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return skipping("the source cannot be had: " + strings.Join(strings.Fields(err.Error()), " ")), nil
	}
	build := suiteBuild{session: s, suite: s.Recipe.TestSuite, tree: tree, programs: filepath.Join(s.WorkDir, upstreamTest)}
	entries, err := build.entries()
	if err != nil {
		return skipping("the source's test suite is not as the recipe says: " + err.Error()), nil
	}
	if entries, err = pickEntries(entries, s.UpstreamOnly); err != nil {
		return nil, err
	}
	refusals, err := build.compile(ctx, entries)
	if err != nil {
		return nil, err
	}
	nodeDir, err := s.Node.Provide(ctx, build.programs)
	return func(ctx context.Context) ([]Case, error) { return s.runUpstream(ctx, nodeDir, entries, refusals) }, err
}

func pickEntries(entries []upstreamEntry, globs []string) ([]upstreamEntry, error) {
	for _, glob := range globs {
		if !slices.ContainsFunc(entries, func(e upstreamEntry) bool { return e.matches(glob) }) {
			return nil, usage.Errorf("--upstream-only %q matches none of upstream's %d tests; their names are like %s", glob, len(entries), entries[0].program)
		}
	}
	return slices.DeleteFunc(entries, func(e upstreamEntry) bool { return len(globs) > 0 && !slices.ContainsFunc(globs, e.matches) }), nil
}

func (s *session) runUpstream(ctx context.Context, nodeDir string, entries []upstreamEntry, refusals map[string]*compileError) ([]Case, error) {
	var cases []Case
	for i, e := range entries {
		switch {
		case e.skip != "":
			cases = append(cases, skipped(e.name(), e.skip))
		case refusals[e.program] != nil:
			cases = append(cases, uncompiled(e.name(), refusals[e.program]))
		default:
			s.say("running %s (%d of %d)", e.name(), i+1, len(entries))
			c, err := s.runEntry(ctx, nodeDir, e)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}

func (s *session) runEntry(ctx context.Context, nodeDir string, e upstreamEntry) (Case, error) {
	defer func(usual time.Duration) { s.Timeout = usual }(s.Timeout)
	if !s.timeoutGiven {
		// An emulator gets as much longer as it does in our own tests.
		s.Timeout = cmp.Or(e.limit, upstreamTimeLimit) * (s.Timeout / nativeTimeout)
	}
	p := foreignProgram{
		name: e.name(), logName: upstreamTest + "-" + path.Base(e.program), ranks: e.ranks,
		command: append([]string{filepath.Join(nodeDir, e.program)}, e.args...), env: map[string]string{},
	}
	for _, pair := range e.env {
		name, value, _ := strings.Cut(pair, "=")
		p.env[name] = value
	}
	began := time.Now()
	c, err := s.runForeign(ctx, p, &upstreamOutput{suite: s.Recipe.TestSuite})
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

func (o *upstreamOutput) hear(line string) (progress, decided bool) {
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
