package patch

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/build/patchcheck"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// check tries the stacks' patches on each of their versions. No stack means all, and so does no platform.
func check(ctx context.Context, w *workspace.Workspace, platformName string, stacks []string) (patchcheck.Report, error) {
	fetcher, err := w.Fetcher()
	if err != nil {
		return patchcheck.Report{}, err
	}
	return CheckWith(ctx, w, fetcher, platformName, stacks)
}

// CheckWith tries the patches of a platform, or of all, on each version of the stacks.
func CheckWith(ctx context.Context, w *workspace.Workspace, fetcher *source.Fetcher, platformName string, stacks []string) (patchcheck.Report, error) {
	r := patchcheck.Report{Schema: result.Schema, Results: []patchcheck.Result{}}
	versions, err := versionsToCheck(w, platformName, stacks)
	if err != nil || len(versions) == 0 {
		return r, err
	}
	shared, err := w.UseHome(ctx)
	if err != nil {
		return r, err
	}
	defer shared.Release()
	results := make([][]patchcheck.Result, len(versions))
	var group errgroup.Group
	group.SetLimit(max(runtime.GOMAXPROCS(0), 4))
	for i, v := range versions {
		group.Go(func() (err error) {
			results[i], err = checkVersion(ctx, w, fetcher, v)
			return err
		})
	}
	err = errors.Join(group.Wait(), ctx.Err())
	r.Results = append(r.Results, slices.Concat(results...)...)
	return r, err
}

func versionsToCheck(w *workspace.Workspace, platformName string, stacks []string) (versions []patchcheck.Version, err error) {
	scope := patchcheck.Scope{Catalog: w.Catalog, Host: w.Host, Platforms: w.Catalog.Platforms(), Unlisted: platformName == ""}
	if platformName != "" {
		p, err := w.Platform(platformName)
		if err != nil {
			return nil, err
		}
		scope.Platforms = append(scope.Platforms[:0:0], p)
	}
	if len(stacks) == 0 {
		for _, r := range w.Catalog.StacksAndLibraries() {
			stacks = append(stacks, r.Name)
		}
	}
	for _, stack := range slices.Compact(slices.Sorted(slices.Values(stacks))) {
		ref, err := w.Catalog.StackOrLibrary(stack)
		if err != nil {
			return nil, err
		}
		r, releases := ref.Recipe, ref.Recipe.Releases
		if ref.HasVersion() {
			release, err := ref.Release(r.Default)
			if err != nil {
				return nil, err
			}
			releases = []recipe.Release{release}
		}
		more, err := scope.Versions(r, releases)
		if err != nil {
			return nil, err
		}
		versions = append(versions, more...)
	}
	return versions, nil
}

// checkVersion unpacks only the files that the patches name, unless one of those may be a prepare rule's.
func checkVersion(ctx context.Context, w *workspace.Workspace, fetcher *source.Fetcher, v patchcheck.Version) ([]patchcheck.Result, error) {
	dir, err := os.MkdirTemp(w.Home.Cache(), "patch-check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tarball, err := fetcher.Fetch(ctx, (&plan.Plan{Recipe: v.Recipe, Release: v.Release}).Source())
	if err == nil {
		err = archive.UnpackSome(ctx, tarball.Path, dir, v.Files())
	}
	if err == nil && v.LacksPrepared(os.DirFS(dir)) {
		if err = os.RemoveAll(dir); err == nil {
			err = unpackPrepared(ctx, w, v.Plans[0], tarball, dir)
		}
	}
	if err != nil {
		return v.WithoutSource(err), nil
	}
	return v.Check(os.DirFS(dir)), nil
}
