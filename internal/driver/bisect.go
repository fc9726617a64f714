package driver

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
	"github.com/mpiport/mpiport/internal/command/bisect"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// Bisect asks for the first revision of a stack that fails the tests.
type Bisect struct {
	Cells
	Tests
	Good, Bad string
	// Tarballs and Git are directories. Without either, the revisions are the recipe's releases.
	Tarballs, Git string
	Jobs          int
	// Restart forgets what an earlier run of this bisect found.
	Restart bool
}

func (req Bisect) check() error {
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
	return errors.Join(req.Check(), req.on().check())
}

// Bisect returns only errors of the call. A node that fails is the report's verdict.
func (d *Driver) Bisect(ctx context.Context, req Bisect) (bisect.Report, error) {
	if err := req.check(); err != nil {
		return bisect.Report{}, err
	}
	all, err := d.revisions(ctx, req)
	if err != nil {
		return bisect.Report{}, err
	}
	b := &bench{Driver: d, revisions: all, tests: req.Tests, plans: map[string]*plan.Plan{}, builder: &build.Builder{Home: d.Home}}
	if b.builder.Fetcher, err = d.fetcher(); err != nil {
		return bisect.Report{}, err
	}
	if req.Tarballs != "" { // the user has named the files, whatever MPIPORT_SOURCES allows
		b.builder.Fetcher = source.DirectFetcher(d.Home.Downloads())
	}
	if b.builder.Jobs, err = jobserver.New(req.Jobs); err != nil {
		return bisect.Report{}, err
	}
	defer b.builder.Jobs.Close()
	release, err := b.takeDir(ctx, req.Restart)
	if err != nil {
		return bisect.Report{}, err
	}
	defer release()

	search := bisect.Search{History: all.History, Bench: b, Dir: b.dir, Repeat: req.Repeat, Say: func(format string, args ...any) { d.say("bisect: "+format, args...) }}
	good, bad := all.Ends()
	r := bisect.Report{Schema: result.Schema, Platform: all.request.Platform.Name, Stack: all.recipe.Name, Over: all.over, Good: good.ID, Bad: bad.ID}
	if r.Outcome, err = search.Run(ctx); r.Verdict == bisect.Stopped && !usage.Is(err) {
		err = ctx.Err()
	}
	return r, err
}

// takeDir locks the directory of this bisect's state and logs.
func (b *bench) takeDir(ctx context.Context, restart bool) (release func(), err error) {
	if b.testKey, err = b.testInputs(); err != nil {
		return nil, err
	}
	good, bad := b.Ends()
	key := inputs.Set{"tests": {b.testKey}, "ends": {good.ID, bad.ID}, "revisions": {b.over, b.origin}, "flags": b.flags}
	b.dir = filepath.Join(b.Home.Results(), home.WorkName("bisect."+b.request.Platform.Name+"."+b.recipe.Name+"."+key.Hash()[:10], key.Hash()))
	shared, err := b.useHome(ctx)
	if err != nil {
		return nil, err
	}
	own, claim := fsutil.NewLock(b.dir), fsutil.Claim
	if restart {
		claim = fsutil.Renew
	}
	release = func() { own.Release(); shared.Release() }
	if err = own.Take(ctx, func() { b.say("waiting for another run of this bisect") }); err == nil {
		err = claim(b.dir)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// testInputs is all that a verdict depends on besides the install. More runs only add to a verdict.
func (b *bench) testInputs() (string, error) {
	tests := b.tests
	tests.Repeat, tests.Slurm.TimeLimit, tests.Call = 0, 0, smoke.Call{}
	tests.Program, tests.Stdin = filepath.Base(tests.Program), filepath.Base(tests.Stdin)
	flags, err := json.Marshal(tests)
	set := inputs.Set{"flags": {string(flags)}, "program": bisect.ProgramInputs(b.tests.Program, b.tests.Stdin), "recipe": b.Catalog.RecipeDigests(b.recipe.Name)}
	return set.Hash(), err
}

// newLogDir never reuses a name, so that the log of a failure outlives later runs.
func (b *bench) newLogDir(r bisect.Revision) (string, error) {
	for n := 1; ; n++ {
		dir := filepath.Join(b.dir, r.Short()+"."+strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
