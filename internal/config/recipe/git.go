package recipe

import (
	"path"
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Git says how a commit of the stack's repository differs from a release.
type Git struct {
	// VersionFile is the file of the tree that states its version.
	VersionFile string `toml:"version_file"`
	// Version holds patterns for that file. Their first groups, joined by dots, are the version.
	Version []string `toml:"version"`
	// Prepares run before the recipe's own, and make what a release's tarball comes with.
	Prepares []Prepare `toml:"prepare"`
	// Inputs are globs for the ends of the paths that those commands read, besides autotools' usual inputs.
	Inputs []string `toml:"inputs" digest:"omitempty"`
	// Blocks are patterns for the parts of source files that they read.
	Blocks []string     `toml:"blocks" digest:"omitempty"`
	Pos    tomlfile.Pos `toml:"-"`
}

// VersionIn reads the text of the VersionFile.
func (g Git) VersionIn(text string) (version.Version, bool) {
	var parts []string
	for _, pattern := range g.Version {
		match := regexp.MustCompile(pattern).FindStringSubmatch(text) // finishGit has compiled it
		if match == nil {
			return version.Version{}, false
		}
		parts = append(parts, match[1])
	}
	v, err := version.Parse(strings.Join(parts, "."))
	return v, err == nil
}

func (r *Recipe) finishGit() error {
	g := r.Git
	if (g.VersionFile != "" || len(g.Version) > 0) && (!isBelow(g.VersionFile) || len(g.Version) == 0) {
		return g.Pos.Errorf(`version_file = "a/file/in/the/tree" and version = ['a pattern with a (group)'] go together; give both`)
	}
	for _, pattern := range g.Version {
		if compiled, err := regexp.Compile(pattern); err != nil || compiled.NumSubexp() == 0 {
			return g.Pos.Key("version").Errorf(`%q is not a regular expression with a group; write one such as 'VERSION=([\d.]+)'`, pattern)
		}
	}
	for _, glob := range g.Inputs {
		if _, err := path.Match(glob, ""); err != nil || !isBelow(glob) {
			return g.Pos.Key("inputs").Errorf(`%q is not a glob for the end of a path; write one such as "maint/*.py"`, glob)
		}
	}
	for _, pattern := range g.Blocks {
		if _, err := regexp.Compile(pattern); err != nil {
			return g.Pos.Key("blocks").Errorf("%w", err)
		}
	}
	return Build{Prepares: g.Prepares}.validate(r.OptionNames())
}
