package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

const noReason = "The patch gives no reason."

// withPatches is the plan with the user's patch files after its own, whichever versions they say that they are for.
func (p *Plan) withPatches(files []string) (*Plan, error) {
	if len(files) == 0 || p.Unsupported != nil {
		return p, nil
	}
	next := *p
	next.Patches, next.Choices, next.Notices = slices.Clone(p.Patches), slices.Clone(p.Choices), slices.Clone(p.Notices)
	for _, file := range files {
		tried, err := patch.ReadFile(file)
		if err != nil {
			return nil, usage.Errorf("--patch: %w", err)
		}
		if at := slices.IndexFunc(next.Patches, func(other *patch.Patch) bool { return other.Diff == tried.Diff }); at >= 0 {
			next.Notices = append(next.Notices, fmt.Sprintf("%s is applied once, as %s is the same", file, next.Patches[at].Name))
			continue
		}
		if !tried.Versions.Contains(p.Release.Version) {
			next.Notices = append(next.Notices, fmt.Sprintf("%s is tried, although it says Versions: %s", file, tried.Versions))
		}
		next.Patches = append(next.Patches, tried)
		next.Choices = append(next.Choices, asked(result.ChoicePatch, tried.Name, cmp.Or(tried.Why, noReason)))
	}
	next.noteAutogen()
	return &next, nil
}

// regenerate is how autotools projects renew their generated files, for a recipe that does not say. Some autogen.sh would go on to configure.
var regenerate = recipe.Prepare{Run: []string{"sh", "-c", "if test -x autogen.sh; then NOCONFIGURE=1 ./autogen.sh; else autoreconf --force --install; fi"}}

// Autogen lists the commands that make the generated files anew.
func (p *Plan) Autogen() []recipe.Prepare {
	rules := slices.DeleteFunc(slices.Clone(p.Recipe.Git.Prepares), func(rule recipe.Prepare) bool { return !rule.When.Holds(p.Context()) })
	if len(rules) == 0 {
		return []recipe.Prepare{regenerate}
	}
	return rules
}

// PatchesNeedAutogen reports whether a patch changes an input of autogen's, and not what is made from it.
func (p *Plan) PatchesNeedAutogen() bool { return len(p.Values(result.ChoiceAutogen)) > 0 }

// noteAutogen adds the choice that the first such patch calls for.
func (p *Plan) noteAutogen() {
	for _, applied := range p.Patches {
		input := p.Recipe.Git.Ungenerated(applied)
		if input == "" || p.PatchesNeedAutogen() {
			continue
		}
		for _, rule := range p.Autogen() {
			p.Choices = append(p.Choices, result.Choice{
				Kind: result.ChoiceAutogen, Values: []string{strings.Join(rule.Run, " ")}, From: applied.File, Because: []string{},
				Why: fmt.Sprintf("%s changes %s, and not the files that are made from it.", filepath.Base(applied.Name), input),
			})
		}
	}
}
