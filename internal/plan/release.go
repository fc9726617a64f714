package plan

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// ResolveRelease plans a release that the recipe need not list. why says where its version comes from.
func ResolveRelease(c *catalog.Catalog, req Request, r *recipe.Recipe, release recipe.Release, why string) (*Plan, error) {
	return resolveCell(c, req, r, release, asked(result.ChoiceVersion, release.Version.String(), why))
}

// bootstrap is how autotools projects get their configure script, for a recipe that does not say.
var bootstrap = recipe.Prepare{
	Rule:    recipe.Rule{Why: "Only where the source still has no configure script."},
	Run:     []string{"sh", "-c", "if test -x autogen.sh; then ./autogen.sh; else autoreconf --install; fi"},
	Creates: "configure",
}

// ResolveCommit is ResolveRelease for a commit, which the rules take to be of the release's version.
func ResolveCommit(c *catalog.Catalog, req Request, r *recipe.Recipe, release recipe.Release, why string, commit git.Commit) (*Plan, error) {
	p, err := resolveUnreleased(c, req, r, release, why)
	if err == nil {
		p.Commit = &commit
	}
	return p, err
}

// resolveUnreleased plans a source that may lack what a release's tarball comes with.
func resolveUnreleased(c *catalog.Catalog, req Request, r *recipe.Recipe, release recipe.Release, why string) (*Plan, error) {
	fromGit := *r
	fromGit.Prepares = slices.Concat(r.Git.Prepares, r.Prepares)
	p, err := ResolveRelease(c, req, &fromGit, release, why)
	if err != nil {
		return nil, err
	}
	p.Recipe, p.Prepares = r, append(p.Prepares, bootstrap)
	p.Choices = append(p.Choices, asked(result.ChoicePrepare, strings.Join(bootstrap.Run, " "), bootstrap.Why))
	return p, nil
}

// CheckNames refuses an option or a patch to leave out that none of the plans has.
func (s Selection) CheckNames(plans []*Plan) error {
	if err := s.checkOptions(plans); err != nil {
		return err
	}
	return s.checkLeftOut(plans)
}
