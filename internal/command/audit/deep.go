package audit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/audit"
	"github.com/mpiport/mpiport/internal/verify/compdb"
)

// auditDeep audits a cell's configured tree with the commands of its build.
func auditDeep(ctx context.Context, w *workspace.Workspace, c *pipeline.Cell, all bool) (found audit.Result, err error) {
	req, err := requestFor(w, c.Plan, all)
	if err != nil {
		return found, err
	}
	reporter := progress.New(w.Progress, c.Title())
	file, err := cacheFile(ctx, w, c, req)
	if err != nil {
		return found, err
	}
	if cached, err := fsutil.ReadJSON[audit.Result](file); err == nil && cached.Code.Checked {
		reporter.Say("the audit's results are cached")
		return cached, nil
	}
	err = pipeline.Configure(ctx, w, c, reporter, func(tree build.Tree) error {
		commands, err := compdb.List(ctx, tree.Objects, tree.Env, c.Plan.Values(result.ChoiceMake))
		if err != nil {
			return err
		}
		req.Dir, req.Env, req.Code, req.Progress = tree.Source, tree.Env, true, sayProgress(reporter)
		req.Build = &audit.Build{Objects: tree.Objects, Commands: commands}
		// What could not be read may be made by a later build, so only a whole result is kept.
		if found, err = audit.Run(ctx, req); err != nil || len(found.Unread) > 0 {
			return err
		}
		return fsutil.WriteJSON(file, found)
	})
	return found, err
}

// cacheFile is named for all that decides the result: the build's inputs, the request and this very program.
func cacheFile(ctx context.Context, w *workspace.Workspace, c *pipeline.Cell, req audit.Request) (string, error) {
	if err := pipeline.CheckToolchain(c.Plan); err != nil {
		return "", err
	}
	key, err := build.KeyOf(ctx, c.Plan)
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	name := inputs.Set{
		"build": {key.Hash()}, "request": {req.Arch, fmt.Sprint(req.All, req.Unused)},
		"architectures": w.Catalog.ArchitectureDigests(), "program": {inputs.Digest(program)},
	}.Hash()
	return filepath.Join(w.Home.Cache(), "audits", name+".json"), nil
}

// progressInterval keeps a small tree silent, and a log short.
const progressInterval = 10 * time.Second

func sayProgress(reporter *progress.Reporter) func(done, all int) {
	last := time.Now()
	return func(done, all int) {
		if time.Since(last) >= progressInterval {
			last = time.Now()
			reporter.Say("checking C code: %d of %d files", done, all)
		}
	}
}
