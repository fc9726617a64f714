package recipe

import (
	"regexp"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Upstream says where a stack's new versions show.
type Upstream struct {
	// GitHub is OWNER/REPOSITORY. Without it, the stack is not watched.
	GitHub string `toml:"github"`
	// From is FromReleases or FromTags. Empty means releases, or tags where there are none.
	From string `toml:"from"`
	// TagPrefix stands before the version in a tag's name. A plain v needs none.
	TagPrefix string       `toml:"tag_prefix"`
	Pos       tomlfile.Pos `toml:"-"`
}

// The values of Upstream.From.
const (
	FromReleases = "releases"
	FromTags     = "tags"
)

var repositoryName = regexp.MustCompile(`^\w[\w-]*/\.?[\w-][\w.-]*$`)

// IsRepository reports whether name is OWNER/REPOSITORY.
func IsRepository(name string) bool { return repositoryName.MatchString(name) }

func (u Upstream) validate() error {
	if u.GitHub != "" && !IsRepository(u.GitHub) {
		return u.Pos.Key("github").Errorf(`github must be the owner and the repository alone, such as "pmodels/mpich", not %q`, u.GitHub)
	}
	if u.From == "" {
		return nil
	}
	return checkChoice(u.Pos.Key("from"), "value of from", u.From, FromReleases, FromTags)
}
