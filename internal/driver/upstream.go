package driver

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
	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/patchcheck"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/command/upstream"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/result"
)

// Upstream asks what the stacks' projects have released.
type Upstream struct {
	// Stacks holds NAME, or with Add NAME@VERSION. Empty means all.
	Stacks          []string
	Candidates, Add bool
	GitHub          github.Options
}

// watched is a recipe, and the version to add if one was named.
type watched struct {
	*recipe.Recipe
	named version.Version
}

// Upstream checks each stack, and may add its newest version. One that fails does not stop the others.
func (d *Driver) Upstream(ctx context.Context, req Upstream) (upstream.Report, error) {
	r := upstream.Report{Schema: result.Schema, Stacks: []upstream.Stack{}}
	stacks, err := d.watchedStacks(req)
	if err != nil {
		return r, err
	}
	client, err := github.New(req.GitHub, d.Progress)
	if err != nil {
		return r, err
	}
	for _, w := range stacks {
		s, wanted := upstream.Unasked(w.Recipe), w.named
		if wanted.IsZero() {
			if s = upstream.Check(ctx, client, w.Recipe, req.Candidates); req.Add && len(s.Newer) > 0 {
				wanted = s.Newer[len(s.Newer)-1]
			}
		}
		isAdded := func(done upstream.Stack) bool {
			return done.Stack == s.Stack && done.Added != nil && version.Compare(done.Added.Version, wanted) == 0
		}
		if !wanted.IsZero() && !slices.ContainsFunc(r.Stacks, isAdded) {
			if s.Added, err = d.addRelease(ctx, w.Recipe, wanted); err != nil {
				s.Status, s.Error = upstream.Failed, err.Error()
			}
		}
		r.Stacks = append(r.Stacks, s)
	}
	return r, ctx.Err()
}

func (d *Driver) watchedStacks(req Upstream) (stacks []watched, err error) {
	if req.Add && d.Catalog.Top() == "" {
		return nil, usage.Errorf("--add writes to a recipe, and the shipped ones are inside this program; give --site DIR, or run it in a checkout")
	}
	if len(req.Stacks) == 0 {
		for _, r := range d.Catalog.Recipes() {
			stacks = append(stacks, watched{Recipe: r})
		}
	}
	for _, stack := range slices.Compact(slices.Sorted(slices.Values(req.Stacks))) {
		var w watched
		name, named, hasVersion := strings.Cut(stack, "@")
		if w.Recipe, err = d.Catalog.Recipe(name); err != nil {
			return nil, err
		}
		if hasVersion {
			if w.named, err = version.Parse(named); err != nil {
				return nil, usage.Errorf("--stack %s: %w", stack, err)
			}
			if !req.Add {
				return nil, usage.Errorf("--stack %s names a version, which only --add takes; add that, or write --stack %s", stack, name)
			}
			if release, err := w.Release(w.named); err == nil {
				return nil, release.Pos.Errorf("%s is in the recipe already; mpiport patch check --stack %[1]s tries the patches on it", stack)
			}
		}
		stacks = append(stacks, w)
	}
	return stacks, nil
}

func (d *Driver) addRelease(ctx context.Context, r *recipe.Recipe, v version.Version) (*upstream.Added, error) {
	if !strings.Contains(r.URL, "{version}") {
		return nil, r.Pos.Key("url").Errorf(`the recipe does not say where each version's tarball is; add url = "https://.../NAME-{version}.tar.gz"`)
	}
	fetcher, err := d.fetcher()
	if err != nil {
		return nil, err
	}
	shared, err := d.useHome(ctx)
	if err != nil {
		return nil, err
	}
	defer shared.Release()
	tarball, err := fetcher.FetchUnpinned(ctx, r.Name+" "+v.String(), recipe.FillURL(r.URL, v))
	if err != nil {
		return nil, err
	}
	if err := d.checkIsRelease(ctx, r, tarball); err != nil {
		return nil, err
	}
	added := &upstream.Added{Version: v, SHA256: tarball.SHA256, File: d.Catalog.RecipePath(r.Name), Patches: []patchcheck.Result{}}
	if err := recordRelease(added); err != nil {
		return nil, err
	}
	edited := *d
	if edited.Catalog, err = d.Catalog.With(nil); err != nil {
		return added, err
	}
	if now, err := edited.Catalog.Recipe(r.Name); err == nil && version.Compare(now.Default, r.Default) != 0 {
		d.say("%s names no default, so %s is now the one that is built", r.Name, v)
	}
	checked, err := edited.checkPatches(ctx, source.DirectFetcher(d.Home.Downloads()), "", []string{r.Name + "@" + v.String()})
	added.Patches = checked.Results
	return added, err
}

// checkIsRelease keeps a damaged file, or an archive that GitHub made of a tag, from being pinned.
func (d *Driver) checkIsRelease(ctx context.Context, r *recipe.Recipe, tarball source.File) error {
	dir, err := os.MkdirTemp(d.Home.Cache(), "release-check-")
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

func recordRelease(added *upstream.Added) error {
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
