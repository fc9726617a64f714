// Package recipe describes one MPI stack, or a library that stacks are built on: its releases, and how to build and run it.
package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Recipe is a file under recipes/.
type Recipe struct {
	Name    string   `toml:"-"`
	Title   string   `toml:"title"`
	Aliases []string `toml:"aliases"`
	// IsLibrary marks what is no MPI, and is built for the options that name it.
	IsLibrary bool `toml:"library" digest:"omitempty"`
	// Default is the version for platforms that name none.
	Default version.Version `toml:"default"`
	// URL is upstream's tarball, with {version} and {series} to fill in.
	URL      string            `toml:"url"`
	Releases []Release         `toml:"release"`
	Options  map[string]Option `toml:"option"`
	Install  Install           `toml:"install"`
	Git      Git               `toml:"git"`
	Upstream Upstream          `toml:"upstream"`
	Choices
	Build
	Runtime
	Scaling
	Checks
	Mixing
	Suites
	Reviewed []ReviewedAccess `toml:"reviewed_access" digest:"omitempty"`
	MayLink  []MayLink        `toml:"may_link" digest:"omitempty"`
	// Folders are recipes/NAME of each layer of the data, the topmost first.
	Folders []fs.FS      `toml:"-"`
	Pos     tomlfile.Pos `toml:"-"`
}

// ReadFile reads a file that lies beside the recipe, in recipes/NAME. A site's hides the shipped one.
func (r *Recipe) ReadFile(name string) ([]byte, error) {
	for _, directory := range r.Folders {
		if data, err := fs.ReadFile(directory, name); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return nil, fmt.Errorf("recipes/%s/%s: %w", r.Name, name, fs.ErrNotExist)
}

// Option is something that --with and --without switch.
type Option struct {
	Why string `toml:"why"`
	// Value names the value that the option may take, such as "DIR".
	// Flags get it as {OPTION}; where none was given, ={OPTION} vanishes, and so does a flag with {OPTION}/.
	Value string `toml:"value"`
	// Values, if there are any, are all that it may take. Default stands in for none, and NeedsValue refuses none.
	Values     []string `toml:"values"`
	Default    string   `toml:"default"`
	NeedsValue bool     `toml:"needs_value"`
	Aliases    []string `toml:"aliases"`
	// Library and Header must be under the directory that is given, or else where the compiler looks, unless
	// the stack has a Bundled one. PkgConfig names the file that gives the library's version.
	Library   string `toml:"library"`
	Header    string `toml:"header"`
	PkgConfig string `toml:"pkg_config"`
	Bundled   bool   `toml:"bundled"`
	// Builds names the recipe of the library, for a target that has none.
	Builds string `toml:"builds" digest:"omitempty"`
	// LibDir is the configure flag that takes the library's directory, where that is not lib or lib64 under the one given.
	LibDir string `toml:"libdir" digest:"omitempty"`
	// Fortran marks the option that needs the Fortran compiler.
	Fortran bool `toml:"fortran"`
	// Unproven says why nobody has seen the option work.
	Unproven string       `toml:"unproven"`
	Pos      tomlfile.Pos `toml:"-"`
}

// Directory is the Option.Value of an option that takes a directory.
const Directory = "DIR"

// Install says what a finished install is like.
type Install struct {
	// Expect lists the files without which it is no MPI.
	Expect []string `toml:"expect"`
	// Wrappers lists the compiler wrappers. Those that are scripts are made to find their own prefix.
	Wrappers []string `toml:"wrappers"`
	// Optional names, by globs, the libraries that only some jobs load, such as plug-ins and bindings.
	Optional []string     `toml:"optional"`
	Pos      tomlfile.Pos `toml:"-"`
}

// OptionNames lists the options in order.
func (r *Recipe) OptionNames() []string { return slices.Sorted(maps.Keys(r.Options)) }

// OptionNamed resolves an alias. Any other name it returns as it is.
func (r *Recipe) OptionNamed(name string) string {
	for _, own := range r.OptionNames() {
		if slices.Contains(r.Options[own].Aliases, name) {
			return own
		}
	}
	return name
}

// CheckOption refuses an option that the recipe lacks, or a value for one that takes none.
func (r *Recipe) CheckOption(name, value string) error {
	option, known := r.Options[name]
	if !known {
		return errors.New(usage.Unknown(r.Name+" option", name, r.OptionNames()))
	}
	if value != "" && option.Value == "" {
		return fmt.Errorf("%s option %s takes no value; leave out %q", r.Name, name, value)
	}
	if value == "" && option.NeedsValue {
		return fmt.Errorf("%s option %s needs a value; write %s=%s", r.Name, name, name, option.Value)
	}
	if value != "" && option.Values != nil && !slices.Contains(option.Values, value) {
		return errors.New(usage.Unknown("value of "+name, value, option.Values))
	}
	return nil
}

// Finish orders the releases and validates a recipe whose files have all been decoded.
func (r *Recipe) Finish() error {
	if err := r.finishReleases(); err != nil {
		return err
	}
	for _, name := range r.OptionNames() {
		if option := r.Options[name]; option.Why == "" {
			return option.Pos.Errorf(`option %s does not say what it is for; add why = "..."`, name)
		}
	}
	for key, paths := range map[string][]string{"expect": r.Install.Expect, "wrappers": r.Install.Wrappers} {
		if i := slices.IndexFunc(paths, func(path string) bool { return !isBelow(path) }); i >= 0 {
			return r.Install.Pos.Key(key).Errorf(`%q is not a path inside the install; write one such as "bin/mpicc"`, paths[i])
		}
	}
	if err := r.Validate(r); err != nil {
		return err
	}
	if err := r.Build.validate(r.OptionNames()); err != nil {
		return err
	}
	if err := r.Runtime.validate(); err != nil {
		return err
	}
	for _, rule := range r.MayLink {
		if err := rule.validate(r.OptionNames()); err != nil {
			return err
		}
	}
	return firstError(r.checkRuntimeOptions(), r.finishScaling(), r.finishChecks(), r.finishMixing(), r.finishSuites(), r.finishReviewed(), r.finishGit(), r.Upstream.validate())
}
