package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// NewRun begins the record of a command.
func (w *Workspace) NewRun(ctx context.Context, command []string) *runs.Run {
	r := runs.New(command)
	r.Commit = w.Commit(ctx)
	return r
}

// Commit is that of the topmost directory of the data that is in git, or else the one that GitHub Actions is running for.
func (w *Workspace) Commit(ctx context.Context) string {
	for _, dir := range slices.Backward(w.Catalog.Dirs()) {
		if id, err := git.Repository(dir).Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
			return id
		}
	}
	return os.Getenv("GITHUB_SHA")
}

// Store saves a run with the logs of its failed cells. The results stand even if it cannot, so that is only told of.
func (w *Workspace) Store(r *runs.Run) {
	store := runs.StoreOf(w.Home)
	var errs []error
	for _, c := range r.Cells {
		if c.Verdict == result.Fail && len(c.Files) == 0 {
			errs = append(errs, w.keepEvidence(store, r, c))
		}
	}
	if err := errors.Join(append(errs, store.Save(r))...); err != nil {
		w.Say("this run could not be stored: %v; %s can name another directory, or be %s", err, runs.Variable, runs.None)
	}
}

func (w *Workspace) keepEvidence(store runs.Store, r *runs.Run, c *runs.Cell) error {
	var errs []error
	for _, name := range c.Patches {
		if p, err := w.Catalog.Patch(name, tomlfile.Pos{}); err == nil {
			errs = append(errs, store.Keep(r, c, path.Join("patches", name), []byte(p.Header+p.Diff)))
		}
	}
	for _, file := range evidenceOf(&c.Cell) {
		// A vendor's install has no manifest, and a cached one no log of its build.
		if content, err := runs.ReadLog(file); err == nil {
			errs = append(errs, store.Keep(r, c, filepath.Base(file), content))
		}
	}
	return errors.Join(errs...)
}

func evidenceOf(c *result.Cell) (files []string) {
	if c.Prefix != "" {
		files = append(files, filepath.Join(c.Prefix, install.ManifestName))
	}
	for _, log := range c.FailureLogs() {
		files = append(files, *log)
	}
	entries, _ := os.ReadDir(c.Logs)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".log" {
			files = append(files, filepath.Join(c.Logs, entry.Name()))
		}
	}
	return files
}
