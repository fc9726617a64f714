// Package upstream finds the versions of a stack that its recipe lacks.
package upstream

import (
	"context"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/build/patchcheck"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Status is how a recipe stands against its project.
type Status string

// The statuses.
const (
	Current    Status = "current"
	Behind     Status = "behind"
	NotWatched Status = "not-watched"
	// NotAsked is for a stack of which a version was named.
	NotAsked Status = "not-asked"
	Failed   Status = "failed"
)

// Stack is what was found for one recipe.
type Stack struct {
	Stack      string `json:"stack"`
	Status     Status `json:"status"`
	Repository string `json:"repository,omitempty"`
	// Newest is the recipe's.
	Newest version.Version `json:"newest"`
	// Newer come after the recipe's releases. Updates come after the recipe's last of an older series, such as 4.1.9 beside 5.0.
	Newer   []version.Version `json:"newer"`
	Updates []version.Version `json:"updates"`
	Added   *Added            `json:"added,omitempty"`
	Error   string            `json:"error,omitempty"`
}

// Added is a release that was written into a recipe.
type Added struct {
	Version version.Version     `json:"version"`
	SHA256  string              `json:"sha256"`
	File    string              `json:"file"`
	Patches []patchcheck.Result `json:"patches"`
}

// unasked describes a recipe before GitHub has said anything.
func unasked(r *recipe.Recipe) Stack {
	s := Stack{Stack: r.Name, Status: NotAsked, Repository: r.Upstream.GitHub, Newer: []version.Version{}, Updates: []version.Version{}}
	if s.Repository == "" {
		s.Status = NotWatched
	}
	if !r.InstalledOnly() {
		s.Newest = r.Releases[len(r.Releases)-1].Version
	}
	return s
}

// Check asks GitHub about a recipe. candidates lets alphas, betas and release candidates count.
func Check(ctx context.Context, client *github.Client, r *recipe.Recipe, candidates bool) Stack {
	s := unasked(r)
	if s.Status == NotWatched {
		return s
	}
	published, err := versions(ctx, client, r.Upstream)
	if err != nil {
		s.Status, s.Error = Failed, err.Error()
		return s
	}
	if len(published) == 0 {
		s.Status, s.Error = Failed, "no release or tag of "+s.Repository+" reads as a version; check from and tag_prefix at "+r.Upstream.Pos.String()
		return s
	}
	for _, p := range published {
		// A candidate in the recipe does not outdate the releases that come out before its own.
		outdating := slices.DeleteFunc(slices.Clone(r.Releases), func(own recipe.Release) bool {
			order := version.Compare(own.Version, p.Version)
			return order < 0 || order > 0 && own.Version.IsPrerelease() && !p.IsPrerelease()
		})
		inSeries := func(own recipe.Release) bool { return own.Version.Series() == p.Series() }
		switch {
		case p.candidate && !candidates:
		case len(outdating) == 0:
			s.Newer = append(s.Newer, p.Version)
		case slices.ContainsFunc(r.Releases, inSeries) && !slices.ContainsFunc(outdating, inSeries):
			s.Updates = append(s.Updates, p.Version)
		}
	}
	if s.Status = Current; len(s.Newer) > 0 {
		s.Status = Behind
	}
	return s
}

type published struct {
	version.Version
	candidate bool
}

// versions lists a project's, oldest first.
func versions(ctx context.Context, client *github.Client, u recipe.Upstream) (found []published, err error) {
	var tags []github.Tag
	if u.From != recipe.FromTags {
		tags, err = client.Releases(ctx, u.GitHub)
	}
	if err == nil && len(tags) == 0 && u.From != recipe.FromReleases {
		tags, err = client.Tags(ctx, u.GitHub)
	}
	for _, tag := range tags {
		name, isOurs := strings.CutPrefix(tag.Name, u.TagPrefix)
		// A bare number is more often a date or a ticket.
		if v, err := version.Parse(name); isOurs && err == nil && strings.Contains(name, ".") {
			found = append(found, published{v, tag.Prerelease || v.IsPrerelease()})
		}
	}
	slices.SortStableFunc(found, func(a, b published) int { return version.Compare(a.Version, b.Version) })
	return slices.CompactFunc(found, func(a, b published) bool { return version.Compare(a.Version, b.Version) == 0 }), err
}
