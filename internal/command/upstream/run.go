package upstream

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

// request asks what the stacks' projects have released.
type request struct {
	// Stacks holds NAME, or with Add NAME@VERSION. Empty means all.
	Stacks          []string
	Candidates, Add bool
	GitHub          github.Options
}

// run checks each stack, and may add its newest version. One that fails does not stop the others.
func run(ctx context.Context, w *workspace.Workspace, req request) (Report, error) {
	r := Report{Schema: result.Schema, Stacks: []Stack{}}
	stacks, err := watchedStacks(w, req)
	if err != nil {
		return r, err
	}
	client, err := github.New(req.GitHub, w.Progress)
	if err != nil {
		return r, err
	}
	for _, ref := range stacks {
		s, wanted := unasked(ref.Recipe), ref.Version
		if wanted.IsZero() {
			if s = Check(ctx, client, ref.Recipe, req.Candidates); req.Add && len(s.Newer) > 0 {
				wanted = s.Newer[len(s.Newer)-1]
			}
		}
		isAdded := func(done Stack) bool {
			return done.Stack == s.Stack && done.Added != nil && version.Compare(done.Added.Version, wanted) == 0
		}
		if !wanted.IsZero() && !slices.ContainsFunc(r.Stacks, isAdded) {
			if s.Added, err = addRelease(ctx, w, ref.Recipe, wanted); err != nil {
				s.Status, s.Error = Failed, err.Error()
			}
		}
		r.Stacks = append(r.Stacks, s)
	}
	return r, ctx.Err()
}

func watchedStacks(w *workspace.Workspace, req request) (stacks []catalog.StackRef, err error) {
	if req.Add && w.Catalog.Top() == "" {
		return nil, usage.Errorf("--add writes to a recipe, and the shipped ones are inside this program; give --site DIR, or run it in a checkout")
	}
	if len(req.Stacks) == 0 {
		for _, r := range w.Catalog.Recipes() {
			stacks = append(stacks, catalog.StackRef{Name: r.Name, Recipe: r})
		}
	}
	for _, stack := range slices.Compact(slices.Sorted(slices.Values(req.Stacks))) {
		ref, err := w.Catalog.Stack(stack)
		if err != nil {
			return nil, err
		}
		if ref.HasVersion() && !req.Add {
			return nil, usage.Errorf("--stack %s names a version, which only --add takes; add that, or write --stack %s", stack, ref.Name)
		}
		if release, err := ref.Recipe.Release(ref.Version); err == nil && ref.HasVersion() {
			return nil, release.Pos.Errorf("%s is in the recipe already; mpiport patch check --stack %[1]s tries the patches on it", stack)
		}
		stacks = append(stacks, ref)
	}
	return stacks, nil
}
