package upstream

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/build/patchcheck"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/command/patch"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

func addRelease(ctx context.Context, w *workspace.Workspace, r *recipe.Recipe, v version.Version) (*Added, error) {
	if !strings.Contains(r.URL, "{version}") {
		return nil, r.Pos.Key("url").Errorf(`the recipe does not say where each version's tarball is; add url = "https://.../NAME-{version}.tar.gz"`)
	}
	fetcher, err := w.Fetcher()
	if err != nil {
		return nil, err
	}
	shared, err := w.UseHome(ctx)
	if err != nil {
		return nil, err
	}
	defer shared.Release()
	tarball, err := fetcher.FetchUnpinned(ctx, r.Name+" "+v.String(), recipe.FillURL(r.URL, v))
	if err != nil {
		return nil, err
	}
	if err := checkIsRelease(ctx, w, r, tarball); err != nil {
		return nil, err
	}
	added := &Added{Version: v, SHA256: tarball.SHA256, File: w.Catalog.RecipePath(r.Name), Patches: []patchcheck.Result{}}
	if err := recordRelease(added); err != nil {
		return nil, err
	}
	edited := *w
	if edited.Catalog, err = w.Catalog.With(nil); err != nil {
		return added, err
	}
	if now, err := edited.Catalog.Recipe(r.Name); err == nil && version.Compare(now.Default, r.Default) != 0 {
		w.Say("%s names no default, so %s is now the one that is built", r.Name, v)
	}
	checked, err := patch.CheckWith(ctx, &edited, source.DirectFetcher(w.Home.Downloads()), "", []string{r.Name + "@" + v.String()})
	added.Patches = checked.Results
	return added, err
}

// checkIsRelease keeps a damaged file, or an archive that GitHub made of a tag, from being pinned.
func checkIsRelease(ctx context.Context, w *workspace.Workspace, r *recipe.Recipe, tarball source.File) error {
	dir, err := os.MkdirTemp(w.Home.Cache(), "release-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := archive.UnpackSome(ctx, tarball.Path, dir, []string{"configure"}); err != nil {
		return err
	}
	makesOne := slices.ContainsFunc(r.Prepares, func(p recipe.Prepare) bool { return p.Creates == "configure" })
	if !makesOne && !fsutil.Exists(filepath.Join(dir, "configure")) {
		return fmt.Errorf("%s has no configure script, so it is a snapshot and no release; fix the url at %s", tarball.Name, r.Pos.Key("url"))
	}
	return nil
}

func recordRelease(added *Added) error {
	file := home.Physical(added.File)
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if text, err = tomlfile.AddTable(added.File, text, "release", []string{fmt.Sprintf("version = %q", added.Version), fmt.Sprintf("sha256  = %q", added.SHA256)}); err != nil {
		return err
	}
	info, isNew := os.Stat(file)
	if err := fsutil.WriteFile(file, text, 0o666); err != nil || isNew != nil {
		return err
	}
	return os.Chmod(file, info.Mode().Perm())
}
