package smoke

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
		install := Install{Prefix: prefix, Recipe: r, Version: found.version, Cross: found.arch.differsFrom("/proc/self/exe")}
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
	// arch and links describe the library, or the launcher where that is an archive.
	arch  architecture
	links []string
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
			system: sameFolder(prefix, layout.System),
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
			p.arch, p.links = inspect(filepath.Join(prefix, p.library), filepath.Join(prefix, p.launcher))
			return p, nil
		}
	}
	return parts{}, miss
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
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

// architecture is what an ELF file is for. The zero value is not known.
type architecture struct {
	machine elf.Machine
	class   elf.Class
	order   elf.Data
}

// inspect reads the first of the files that is ELF, for its architecture and the libraries that it needs.
func inspect(files ...string) (architecture, []string) {
	for _, name := range files {
		if file, err := elf.Open(name); err == nil {
			links, _ := file.ImportedLibraries() // a static program has none
			file.Close()
			return architecture{file.Machine, file.Class, file.Data}, links
		}
	}
	return architecture{}, nil
}

// differsFrom reports whether a file is known to be for another architecture.
func (a architecture) differsFrom(file string) bool {
	other, _ := inspect(file)
	return a != other && a != architecture{} && other != architecture{}
}
