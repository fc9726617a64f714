// Package patchcheck says of each patch and version whether the patch applies.
package patchcheck

import (
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// Scope picks the patches: those that a recipe or these platforms list.
type Scope struct {
	Catalog   *catalog.Catalog
	Host      plan.Host
	Platforms []*platform.Platform
	// Unlisted adds the other files in patches/STACK.
	Unlisted bool
}

// Version is a release, and the patches to try on it.
type Version struct {
	Recipe  *recipe.Recipe
	Release recipe.Release
	// Plans are the platforms' own, which say what lies under each patch.
	Plans    []*plan.Plan
	subjects []subject
}

// subject is a patch and the rules that list it.
type subject struct {
	*patch.Patch
	rules []recipe.Patch
	// unreadable is set for a file that no rule lists. Its Patch then has only a name.
	unreadable error
}

// isFor reports whether some build of a version may get the patch. For one that is not listed, its header decides.
func (s subject) isFor(v version.Version) bool {
	return s.Versions.Contains(v) && (len(s.rules) == 0 || slices.ContainsFunc(s.rules, func(rule recipe.Patch) bool { return rule.When.AllowsVersion(v) }))
}

// Versions is empty for a stack without patches.
func (s Scope) Versions(r *recipe.Recipe, releases []recipe.Release) (versions []Version, err error) {
	subjects, err := s.subjects(r)
	if err != nil || len(subjects) == 0 {
		return nil, err
	}
	for _, release := range releases {
		v := Version{Recipe: r, Release: release, subjects: subjects}
		for _, p := range s.Platforms {
			cell, err := plan.ResolveRelease(s.Catalog, plan.Request{Platform: p, Host: s.Host}, r, release, "")
			if err != nil {
				return nil, err
			}
			if cell.Unsupported == nil {
				v.Plans = append(v.Plans, cell)
			}
		}
		versions = append(versions, v)
	}
	return versions, nil
}

func (s Scope) subjects(r *recipe.Recipe) (subjects []subject, err error) {
	rules := slices.Clone(r.Patches)
	for _, p := range s.Platforms {
		rules = append(rules, p.Stacks[r.Name].Patches...)
	}
	rules = slices.DeleteFunc(rules, func(rule recipe.Patch) bool { return rule.Drop })
	find := func(name string) int {
		return slices.IndexFunc(subjects, func(s subject) bool { return s.Name == name })
	}
	for _, rule := range rules {
		if i := find(rule.File); i >= 0 {
			subjects[i].rules = append(subjects[i].rules, rule)
			continue
		}
		p, err := s.Catalog.Patch(rule.File, rule.Pos.Key("file"))
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject{Patch: p, rules: []recipe.Patch{rule}})
	}
	for _, name := range s.Catalog.PatchNames() {
		namedAsPatch := slices.Contains([]string{".patch", ".diff"}, path.Ext(name))
		mayBePatch := (namedAsPatch || path.Ext(name) == "") && !strings.HasPrefix(path.Base(name), ".") && !srctree.IsLeftover(name)
		if !s.Unlisted || !mayBePatch || !strings.HasPrefix(name, r.Name+"/") || find(name) >= 0 {
			continue
		}
		if p, err := s.Catalog.Patch(name, r.Pos); err == nil {
			subjects = append(subjects, subject{Patch: p})
		} else if namedAsPatch { // and not quilt's series, or a README
			subjects = append(subjects, subject{Patch: &patch.Patch{Name: name}, unreadable: err})
		}
	}
	return subjects, nil
}
