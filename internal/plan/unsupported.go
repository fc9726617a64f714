package plan

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/result"
)

func (cl *cell) unsupported() *result.Refusal {
	for _, rule := range slices.Concat(cl.Recipe.Unsupported, cl.picks.Unsupported) {
		if rule.When.Holds(cl.context) {
			return &result.Refusal{Why: strings.TrimSpace(rule.Why), From: rule.Pos.String()}
		}
	}
	return nil
}

// nearestSupported prefers a release proven on this platform to a closer one that is not.
func (cl *cell) nearestSupported() string {
	releases := cl.Recipe.Releases
	here := slices.IndexFunc(releases, func(r recipe.Release) bool { return version.Compare(r.Version, cl.Release.Version) == 0 })
	nearest, best := "", 0
	for i, release := range releases {
		if other, err := newCell(cl.req, cl.Recipe, release); err != nil || other.unsupported() != nil {
			continue
		}
		distance := max(i-here, here-i)
		if !slices.ContainsFunc(release.Proven, func(p recipe.Proof) bool { return p.Platform == cl.Platform.Name }) {
			distance += len(releases)
			if len(release.Proven) == 0 {
				distance += len(releases)
			}
		}
		if nearest == "" || distance <= best {
			nearest, best = release.Version.String(), distance
		}
	}
	return nearest
}
