package smoke

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/recipe"
	"github.com/mpiport/mpiport/internal/usage"
	"github.com/mpiport/mpiport/internal/version"
)

// Install is an MPI on this machine's disk, for any architecture.
type Install struct {
	Prefix  string
	Recipe  *recipe.Recipe
	Version version.Version
	// Options has an entry for each of the recipe's options that is known to be on.
	Options map[string]string
	// Cross says that its programs are for another architecture than this machine's.
	Cross bool
	// CC is the target's C compiler, for when the wrapper cannot run here or names a missing compiler.
	CC string
}

// Identify recognises the MPI under prefix by its files, and runs none of them.
// It leaves CC empty for a Cross install: only a platform knows that compiler.
func Identify(ctx context.Context, prefix string, recipes []*recipe.Recipe) (Install, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return Install{}, err
	}
	if _, err := os.ReadDir(prefix); err != nil {
		return Install{}, usage.Errorf("--prefix: %w; give the folder that holds the MPI's bin, include and lib", err)
	}
	var installs []Install
	var names, misses []string
	for _, r := range recipes {
		if err := ctx.Err(); err != nil {
			return Install{}, err
		}
		found, err := locate(prefix, r)
		if err != nil {
			misses = append(misses, fmt.Sprintf("%s: %v", r.Name, err))
			continue
		}
		install := Install{Prefix: prefix, Recipe: r, Version: found.version, Cross: found.foreign}
		if !install.Cross {
			install.CC = "cc"
		}
		installs, names = append(installs, install), append(names, r.Name)
	}
	switch len(installs) {
	case 0:
		return Install{}, usage.Errorf("found no MPI under %s (%s); give the folder that holds its bin, include and lib",
			prefix, strings.Join(misses, "; "))
	case 1:
		return installs[0], nil
	}
	return Install{}, usage.Errorf("%s holds %s; choose one with --stack", prefix, strings.Join(names, " and "))
}

// parts are the files of an install, relative to its prefix.
type parts struct {
	header, library, wrapper, launcher string
	system                             bool
	version                            version.Version
	// foreign and links describe the library.
	foreign bool
	links   []string
}

// locate finds the first of the recipe's layouts that fits. Its error is that of the nearest miss.
func locate(prefix string, r *recipe.Recipe) (parts, error) {
	miss := fmt.Errorf("no mpi.h of %s", r.Name)
	if len(r.Layouts) == 0 {
		miss = fmt.Errorf("the recipe has no [[layout]]")
	}
	for _, layout := range r.Layouts {
		p := parts{
			header: findFile(prefix, layout.Header), library: findFile(prefix, layout.Library...),
			wrapper: findFile(prefix, layout.Wrapper), launcher: findFile(prefix, layout.Launcher),
			system: layout.System,
		}
		if p.header == "" {
			continue
		}
		var ours bool
		p.version, ours = headerVersion(filepath.Join(prefix, p.header), r.Identify.Version)
		switch {
		case !ours:
		case p.library == "":
			miss = fmt.Errorf("%s is there, but no %s", p.header, strings.Join(layout.Library, " or "))
		case p.launcher == "":
			miss = fmt.Errorf("%s is there, but no %s", p.header, layout.Launcher)
		default:
			p.foreign, p.links = inspect(filepath.Join(prefix, p.library), filepath.Join(prefix, p.launcher))
			return p, nil
		}
	}
	return parts{}, miss
}

// findFile returns the first file below prefix that matches a glob. The prefix itself is no pattern.
func findFile(prefix string, globs ...string) string {
	root := os.DirFS(prefix)
	for _, glob := range globs {
		matches, _ := fs.Glob(root, glob) // recipes are checked for bad globs
		for _, match := range matches {
			if info, err := fs.Stat(root, match); err == nil && info.Mode().IsRegular() {
				return match
			}
		}
	}
	return ""
}

func headerVersion(header string, patterns []recipe.Pattern) (v version.Version, ours bool) {
	const maxHeaderBytes = 4 << 20
	file, err := os.Open(header)
	if err != nil {
		return v, false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxHeaderBytes))
	if err != nil {
		return v, false
	}
	var numbers []string
	for _, pattern := range patterns {
		groups, found := pattern.Find(string(text))
		if !found {
			return v, false
		}
		numbers = append(numbers, groups...)
	}
	v, err = version.Parse(strings.Join(numbers, "."))
	return v, err == nil
}

// inspect falls back on the launcher where the library is an archive.
func inspect(library, launcher string) (foreign bool, links []string) {
	lib, err := elf.Open(library)
	if err != nil {
		lib, err = elf.Open(launcher)
	}
	if err != nil {
		return false, nil
	}
	defer lib.Close()
	links, _ = lib.ImportedLibraries()
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return false, links
	}
	defer self.Close()
	return lib.Machine != self.Machine || lib.Class != self.Class || lib.Data != self.Data, links
}

// builtFor reports whether the install is a build that the setting is meant for.
func (p parts) builtFor(prefix string, s recipe.Setting) bool {
	linked := slices.ContainsFunc(p.links, func(name string) bool {
		matches, _ := path.Match(s.Links, name)
		return matches
	})
	return (s.Links == "" || linked) && (s.HasFile == "" || findFile(prefix, s.HasFile) != "")
}
