package bisect

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// revisions is a history, and the way to plan each revision of it.
type revisions struct {
	History
	// over is the kind of history, and origin its directory.
	over, origin string
	recipe       *recipe.Recipe
	planning     plan.Request
	// flags are those that pick the cell.
	flags []string
	plan  func(ctx context.Context, r Revision) (*plan.Plan, error)
}

func revisionsOf(ctx context.Context, w *workspace.Workspace, req request) (*revisions, error) {
	req.Platform = cmp.Or(req.Platform, catalog.Native)
	planning, err := pipeline.NewRequest(ctx, w, req.Query)
	if err != nil {
		return nil, err
	}
	stack, err := w.Catalog.Stack(req.Stacks[0])
	if err != nil {
		return nil, err
	}
	name, pinned := stack.Name, ""
	if stack.HasVersion() {
		pinned = stack.Version.String()
	}
	all := &revisions{planning: planning, recipe: stack.Recipe}
	all.flags = []string{pinned, fmt.Sprintf("%q", [][]string{req.With, req.Without, req.WithoutPatches}), req.FactsFile}
	if len(all.recipe.OwnTests) > 0 {
		return nil, usage.Errorf("--stack %s: bisect runs the MPI tests, and this stack has only its own; build and test each version with mpiport build", name)
	}
	switch {
	case req.Git != "":
		err = useCommits(ctx, w, all, req, stack.Version)
	case stack.HasVersion():
		err = usage.Errorf("--stack %s: --good and --bad give the versions; write --stack %s", req.Stacks[0], name)
	case req.Tarballs != "":
		err = useTarballs(w, all, req)
	default:
		err = useReleases(w, all, req)
	}
	if err != nil {
		return nil, err
	}
	bed := testbed.New(w, planning.Platform, req.On())
	defer bed.Close()
	if all.planning, err = pipeline.WithFacts(ctx, w, planning, req.FactsFile, bed); err != nil {
		return nil, err
	}
	return all, all.checkSelection(ctx)
}

// checkSelection lets a patch that is left out belong to only some of the revisions.
func (all *revisions) checkSelection(ctx context.Context) error {
	good, bad := all.Ends()
	known := []Revision{good, bad}
	if releases, listed := all.History.(Releases); listed && len(all.planning.WithoutPatches) > 0 {
		known = releases
	}
	var plans []*plan.Plan
	for _, r := range known {
		p, err := all.plan(ctx, r)
		if err != nil {
			return err
		}
		plans = append(plans, p)
	}
	return all.planning.CheckNames(plans)
}

func useReleases(w *workspace.Workspace, all *revisions, req request) (err error) {
	var versions []version.Version
	releases := map[string]recipe.Release{}
	for _, release := range all.recipe.Releases {
		versions, releases[release.Version.String()] = append(versions, release.Version), release
	}
	all.over = "recipe"
	all.plan = func(_ context.Context, r Revision) (*plan.Plan, error) {
		return plan.ResolveRelease(w.Catalog, all.planning, all.recipe, releases[r.ID], "A step of a bisect.")
	}
	all.History, err = releasesBetween(versions, all.recipe.Name+" version", req.Good, req.Bad)
	return err
}

func useTarballs(w *workspace.Workspace, all *revisions, req request) (err error) {
	if all.origin, err = filepath.Abs(req.Tarballs); err != nil {
		return err
	}
	tarballs, passedOver, err := findTarballs(all.origin, all.recipe.Name)
	if err != nil {
		return err
	}
	for _, name := range passedOver {
		w.Say("%q is passed over, as it is not named like a release of %s", name, all.recipe.Name)
	}
	var versions []version.Version
	for _, t := range tarballs {
		versions = append(versions, t.Version)
	}
	all.over = "tarballs"
	all.plan = func(_ context.Context, r Revision) (*plan.Plan, error) {
		t := tarballs[slices.IndexFunc(tarballs, func(t Tarball) bool { return t.Version.String() == r.ID })]
		sum, err := download.Sum(t.Path)
		if err != nil {
			return nil, usage.Errorf("--tarballs: %w", err)
		}
		release := recipe.Release{Version: t.Version, URL: (&url.URL{Scheme: "file", Path: t.Path}).String(), SHA256: sum}
		return plan.ResolveRelease(w.Catalog, all.planning, all.recipe, release, "The tarball's name.")
	}
	all.History, err = releasesBetween(versions, "tarball version", req.Good, req.Bad)
	return err
}

// useCommits takes a commit's version from --stack NAME@VERSION, else from the commit, else from the data.
func useCommits(ctx context.Context, w *workspace.Workspace, all *revisions, req request, pinned version.Version) error {
	commits, err := openCommits(ctx, req.Git, req.Good, req.Bad)
	if err != nil {
		return err
	}
	fallback, why := all.planning.Platform.Stacks[all.recipe.Name].Version, "The default, as the commit names no version."
	if !pinned.IsZero() {
		fallback, why = pinned, "Asked for."
	} else if fallback.IsZero() {
		fallback = all.recipe.Default
	}
	all.History, all.over, all.origin = commits, "git", string(commits.Repository)
	all.plan = func(ctx context.Context, r Revision) (*plan.Plan, error) {
		v, from := commits.Version(ctx, r, all.recipe.Git)
		if from == "" || !pinned.IsZero() {
			v, from = fallback, why
		}
		if v.IsZero() {
			return nil, usage.Errorf("nothing says which version %s is; write --stack %s@VERSION", r.Short(), all.recipe.Name)
		}
		return plan.ResolveCommit(w.Catalog, all.planning, all.recipe, recipe.Release{Version: v}, from, git.Commit{Repository: commits.Repository, ID: r.ID})
	}
	return nil
}
