package bisect

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/jobserver"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/session"
)

// request asks for the first revision of a stack that fails the tests.
type request struct {
	pipeline.Query
	pipeline.Tests
	Good, Bad string
	// Tarballs and Git are directories. Without either, the revisions are the recipe's releases.
	Tarballs, Git string
	Jobs          int
	// Restart forgets what an earlier run of this bisect found.
	Restart bool
}

func (req request) check() error {
	switch {
	case len(req.Stacks) != 1:
		return usage.Errorf("a bisect is over one stack; name it with one --stack")
	case req.Good == "" || req.Bad == "":
		return usage.Errorf("a bisect needs both ends; name a revision that works with --good, and a newer one that fails with --bad")
	case req.Tarballs != "" && req.Git != "":
		return usage.Errorf("--tarballs and --git each give the revisions; name one")
	case req.Jobs < 1 || req.Jobs > jobserver.MaxJobs:
		return usage.Errorf("--jobs must be from 1 to %d, not %d", jobserver.MaxJobs, req.Jobs)
	}
	return req.Check()
}

// run returns only errors of the call. A node that fails is the report's verdict.
func run(ctx context.Context, w *workspace.Workspace, req request) (Report, error) {
	if err := req.check(); err != nil {
		return Report{}, err
	}
	all, err := revisionsOf(ctx, w, req)
	if err != nil {
		return Report{}, err
	}
	b := &stackTester{Workspace: w, revisions: all, tests: req.Tests, plans: map[string]*plan.Plan{}, builder: &build.Builder{Home: w.Home}}
	if b.builder.Fetcher, err = w.Fetcher(); err != nil {
		return Report{}, err
	}
	if req.Tarballs != "" { // the user has named the files, whatever MPIPORT_SOURCES allows
		b.builder.Fetcher = source.DirectFetcher(w.Home.Downloads())
	}
	if b.builder.Jobs, err = jobserver.New(req.Jobs); err != nil {
		return Report{}, err
	}
	defer b.builder.Jobs.Close()
	release, err := b.takeDir(ctx, req.Restart)
	if err != nil {
		return Report{}, err
	}
	defer release()

	search := Search{History: all.History, Tester: b, Dir: b.dir, Repeat: req.Repeat, Say: func(format string, args ...any) { w.Say("bisect: "+format, args...) }}
	good, bad := all.Ends()
	r := Report{Schema: result.Schema, Platform: all.planning.Platform.Name, Stack: all.recipe.Name, Over: all.over, Good: good.ID, Bad: bad.ID}
	if r.Outcome, err = search.Run(ctx); r.Verdict == Stopped && !usage.Is(err) {
		err = ctx.Err()
	}
	return r, err
}

// takeDir locks the directory of this bisect's state and logs.
func (b *stackTester) takeDir(ctx context.Context, restart bool) (release func(), err error) {
	if b.testKey, err = b.testInputs(); err != nil {
		return nil, err
	}
	good, bad := b.Ends()
	key := inputs.Set{"tests": {b.testKey}, "ends": {good.ID, bad.ID}, "revisions": {b.over, b.origin}, "flags": b.flags}
	b.dir = filepath.Join(b.Home.Results(), home.WorkName("bisect."+b.planning.Platform.Name+"."+b.recipe.Name+"."+key.Hash()[:10], key.Hash()))
	if release, err = b.LockResults(ctx, b.dir, "makes this bisect"); err != nil {
		return nil, err
	}
	claim := fsutil.Claim
	if restart {
		claim = fsutil.Renew
	}
	if err := claim(b.dir); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// testInputs is all that a verdict depends on besides the install. More runs only add to a verdict.
func (b *stackTester) testInputs() (string, error) {
	tests := b.tests
	tests.Repeat, tests.Slurm.TimeLimit, tests.Call = 0, 0, session.Call{}
	tests.Program, tests.Stdin = filepath.Base(tests.Program), filepath.Base(tests.Stdin)
	flags, err := json.Marshal(tests)
	set := inputs.Set{"flags": {string(flags)}, "program": programInputs(b.tests.Program, b.tests.Stdin), "recipe": b.Catalog.RecipeDigests(b.recipe.Name)}
	return set.Hash(), err
}

// newLogDir never reuses a name, so that the log of a failure outlives later runs.
func (b *stackTester) newLogDir(r Revision) (string, error) {
	for n := 1; ; n++ {
		dir := filepath.Join(b.dir, r.Short()+"."+strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
