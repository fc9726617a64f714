package smoke

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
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
	// FC is the same for Fortran, and may be empty.
	FC string
}

// Identify recognises the MPI under prefix by its files, and runs none of them.
// It leaves CC empty for a Cross install: only a platform knows that compiler.
func Identify(ctx context.Context, prefix string, recipes []*recipe.Recipe) (Install, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return Install{}, err
	}
	if _, err := os.ReadDir(prefix); err != nil {
		return Install{}, usage.Errorf("--prefix: %w; give the directory that holds the MPI's bin, include and lib", err)
	}
	var matches []match
	var nearMisses []string
	for _, r := range recipes {
		if err := ctx.Err(); err != nil {
			return Install{}, err
		}
		if found, err := locate(prefix, r); err == nil {
			matches = append(matches, match{r, found})
		} else if !errors.As(err, new(absentError)) || len(recipes) == 1 {
			nearMisses = append(nearMisses, fmt.Sprintf("%s: %v", r.Name, err))
		}
	}
	switch matches = mostSpecific(matches); len(matches) {
	case 0:
		return Install{}, usage.Errorf("found no MPI under %s (%s); give the directory that holds its bin, include and lib",
			prefix, cmp.Or(strings.Join(nearMisses, "; "), "no mpi.h or library that a recipe knows"))
	case 1:
		return matches[0].install(prefix), nil
	}
	var names []string
	for _, m := range matches {
		names = append(names, m.recipe.Name)
	}
	return Install{}, usage.Errorf("%s holds %s; choose one with --stack", prefix, strings.Join(names, " and "))
}

// match is what one recipe recognised.
type match struct {
	recipe *recipe.Recipe
	parts
}

func (m match) install(prefix string) Install {
	install := Install{Prefix: prefix, Recipe: m.recipe, Version: m.version, Cross: m.arch.differsFrom("/proc/self/exe")}
	if !install.Cross {
		install.CC = "cc"
	}
	return install
}

// mostSpecific drops a stack where one that derives from it claims the same files.
// Two that each claim to derive from the other both stay.
func mostSpecific(matches []match) []match {
	refines := func(a, b match) bool { return slices.Contains(a.recipe.Identify.Refines, b.recipe.Name) }
	return slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		return slices.ContainsFunc(matches, func(other match) bool {
			sameFiles := other.library == m.library || other.header == m.header && m.header != ""
			return sameFiles && refines(other, m) && !refines(m, other)
		})
	})
}

// parts are the files of an install, relative to its prefix.
type parts struct {
	layout recipe.Layout
	// header is empty for an install that has none.
	header, library, wrapper, launcher string
	system                             bool
	version                            version.Version
	// arch and links describe the library, or the launcher where that is an archive.
	arch  architecture
	links []string
}

// absentError says that a prefix shows no trace of a stack.
type absentError string

func (e absentError) Error() string { return string(e) }

// locate finds the first of the recipe's layouts that fits. Its error is that of the nearest miss.
func locate(prefix string, r *recipe.Recipe) (parts, error) {
	var miss error = absentError("no mpi.h or library of " + r.Name)
	if len(r.Layouts) == 0 {
		miss = absentError("the recipe has no [[layout]]")
	}
	for _, layout := range r.Layouts {
		p := parts{
			layout: layout, header: findFile(prefix, layout.Header), library: findFile(prefix, layout.Library...),
			wrapper: findFile(prefix, layout.Wrapper), launcher: findFile(prefix, layout.Launcher),
			system: sameDir(prefix, layout.System),
		}
		if !p.recognise(prefix, r.Identify) {
			continue
		}
		switch seen := cmp.Or(p.header, p.library); {
		case p.library == "":
			miss = fmt.Errorf("%s is there, but no %s", seen, strings.Join(layout.Library, " or "))
		case p.launcher == "" && layout.Launcher != "":
			miss = fmt.Errorf("%s is there, but no %s", seen, layout.Launcher)
		default:
			p.arch, p.links = inspect(filepath.Join(prefix, p.library), filepath.Join(prefix, p.launcher))
			return p, nil
		}
	}
	return parts{}, miss
}

// recognise reports whether the files are the stack's, and sets the version. It forgets a header of another stack.
func (p *parts) recognise(prefix string, id recipe.Identify) (ours bool) {
	library := filepath.Join(prefix, p.library)
	if p.header != "" {
		p.version, ours = versionIn(filepath.Join(prefix, p.header), id.Version)
	}
	if !ours && (p.layout.Header == "" || p.layout.FallbackHeader != "") {
		p.header = ""
		p.version, ours = versionIn(library, id.LibraryVersion)
	}
	if ours && len(id.Marks) > 0 {
		_, ours = searchFile(library, id.Marks)
	}
	return ours
}

func sameDir(a, b string) bool {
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

// versionIn joins by dots what the patterns capture in a file.
func versionIn(file string, patterns []recipe.Pattern) (v version.Version, found bool) {
	numbers, found := searchFile(file, patterns)
	if !found {
		return v, false
	}
	v, err := version.Parse(strings.Join(numbers, "."))
	return v, err == nil
}

// searchFile returns the groups of each pattern's first match, if all match. A library
// with symbols can be huge, so it is read in windows, which overlap by more than a match's length.
func searchFile(name string, patterns []recipe.Pattern) (groups []string, found bool) {
	const step, overlap = 4 << 20, 4 << 10
	file, err := os.Open(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	for _, pattern := range patterns {
		for offset := int64(0); ; offset += step {
			var window strings.Builder
			n, err := io.Copy(&window, io.NewSectionReader(file, offset, step+overlap))
			if captured, found := pattern.Find(window.String()); found {
				groups = append(groups, captured...)
				break
			}
			if err != nil || n < step+overlap {
				return nil, false
			}
		}
	}
	return groups, true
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
