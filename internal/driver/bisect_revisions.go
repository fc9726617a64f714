package driver

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/bisect"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// revisions is a history, and the way to plan each revision of it.
type revisions struct {
	bisect.History
	// over is the kind of history, and origin its directory.
	over, origin string
	recipe       *recipe.Recipe
	request      plan.Request
	// flags are those that pick the cell.
	flags []string
	plan  func(ctx context.Context, r bisect.Revision) (*plan.Plan, error)
}

func (d *Driver) revisions(ctx context.Context, req Bisect) (*revisions, error) {
	p, err := d.platform(cmp.Or(req.Platform, "native"))
	if err != nil {
		return nil, err
	}
	if p, err = d.equip(ctx, p, req.Toolchain); err != nil {
		return nil, err
	}
	name, pinned, hasVersion := strings.Cut(req.Stacks[0], "@")
	all := &revisions{request: plan.Request{Selection: req.Selection, Platform: p, Host: d.Host}}
	all.flags = []string{pinned, fmt.Sprintf("%q", [][]string{req.With, req.Without, req.WithoutPatches}), req.FactsFile}
	if all.recipe, err = d.Catalog.Recipe(name); err != nil {
		return nil, err
	}
	if len(all.recipe.OwnTests) > 0 {
		return nil, usage.Errorf("--stack %s: bisect runs the MPI tests, and this stack has only its own; build and test each version with mpiport build", name)
	}
	switch {
	case req.Git != "":
		err = d.useCommits(ctx, all, req, pinned)
	case hasVersion:
		err = usage.Errorf("--stack %s: --good and --bad give the versions; write --stack %s", req.Stacks[0], name)
	case req.Tarballs != "":
		err = d.useTarballs(all, req)
	default:
		err = d.useReleases(all, req)
	}
	if err != nil {
		return nil, err
	}
	if all.request.Facts, all.request.FactsOrigin, err = d.targetFacts(ctx, p, req.FactsFile, req.on()); err != nil {
		return nil, err
	}
	return all, all.checkSelection(ctx)
}

// checkSelection lets a patch that is left out belong to only some of the revisions.
func (all *revisions) checkSelection(ctx context.Context) error {
	good, bad := all.Ends()
	known := []bisect.Revision{good, bad}
	if releases, listed := all.History.(bisect.Releases); listed && len(all.request.WithoutPatches) > 0 {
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
	return all.request.CheckNames(plans)
}

func (d *Driver) useReleases(all *revisions, req Bisect) (err error) {
	var versions []version.Version
	releases := map[string]recipe.Release{}
	for _, release := range all.recipe.Releases {
		versions, releases[release.Version.String()] = append(versions, release.Version), release
	}
	all.over = "recipe"
	all.plan = func(_ context.Context, r bisect.Revision) (*plan.Plan, error) {
		return plan.ResolveRelease(d.Catalog, all.request, all.recipe, releases[r.ID], "A step of a bisect.")
	}
	all.History, err = bisect.Between(versions, all.recipe.Name+" version", req.Good, req.Bad)
	return err
}

func (d *Driver) useTarballs(all *revisions, req Bisect) (err error) {
	if all.origin, err = filepath.Abs(req.Tarballs); err != nil {
		return err
	}
	tarballs, passedOver, err := bisect.FindTarballs(all.origin, all.recipe.Name)
	if err != nil {
		return err
	}
	for _, name := range passedOver {
		d.say("%q is passed over, as it is not named like a release of %s", name, all.recipe.Name)
	}
	var versions []version.Version
	for _, t := range tarballs {
		versions = append(versions, t.Version)
	}
	all.over = "tarballs"
	all.plan = func(_ context.Context, r bisect.Revision) (*plan.Plan, error) {
		t := tarballs[slices.IndexFunc(tarballs, func(t bisect.Tarball) bool { return t.Version.String() == r.ID })]
		sum, err := download.Sum(t.Path)
		if err != nil {
			return nil, usage.Errorf("--tarballs: %w", err)
		}
		release := recipe.Release{Version: t.Version, URL: (&url.URL{Scheme: "file", Path: t.Path}).String(), SHA256: sum}
		return plan.ResolveRelease(d.Catalog, all.request, all.recipe, release, "The tarball's name.")
	}
	all.History, err = bisect.Between(versions, "tarball version", req.Good, req.Bad)
	return err
}

// useCommits takes a commit's version from --stack NAME@VERSION, else from the commit, else from the data.
func (d *Driver) useCommits(ctx context.Context, all *revisions, req Bisect, pinned string) error {
	commits, err := bisect.OpenCommits(ctx, req.Git, req.Good, req.Bad)
	if err != nil {
		return err
	}
	fallback, why := all.request.Platform.Stacks[all.recipe.Name].Version, "The default, as the commit names no version."
	if pinned != "" {
		if fallback, err = version.Parse(pinned); err != nil {
			return usage.Errorf("--stack %s: %w", req.Stacks[0], err)
		}
		why = "Asked for."
	} else if fallback.IsZero() {
		fallback = all.recipe.Default
	}
	all.History, all.over, all.origin = commits, "git", string(commits.Repository)
	all.plan = func(ctx context.Context, r bisect.Revision) (*plan.Plan, error) {
		v, from := commits.Version(ctx, r, all.recipe.Git)
		if from == "" || pinned != "" {
			v, from = fallback, why
		}
		if v.IsZero() {
			return nil, usage.Errorf("nothing says which version %s is; write --stack %s@VERSION", r.Short(), all.recipe.Name)
		}
		return plan.ResolveCommit(d.Catalog, all.request, all.recipe, recipe.Release{Version: v}, from, git.Commit{Repository: commits.Repository, ID: r.ID})
	}
	return nil
}
