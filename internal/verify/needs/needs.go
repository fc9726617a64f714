// Package needs compares the libraries that an install needs with those that a node has.
package needs

import (
	"debug/elf"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Library is one from outside the install.
type Library struct {
	Name string
	// Versions are the symbol versions that are asked of it, such as GLIBC_2.34.
	Versions []string
	// User is a file of the install that needs it, and RunPath where that file looks.
	User    string
	RunPath []string
	// Optional is set if only plug-ins need it.
	Optional bool
}

// Needs is what an install needs of a node.
type Needs struct {
	Libraries []Library
	// identity is the bytes of an ELF header that say which machine a file is for.
	identity string
}

// Of follows the dependencies of the roots, which are globs below prefix, through the install.
// Plug-ins are the other files whose names match one of plugIns.
func Of(prefix string, roots, plugIns []string) Needs {
	r := reader{prefix: prefix, inside: map[string]string{}, seen: map[string]bool{}, outside: map[string]*Library{}}
	_ = fsutil.Walk(prefix, func(rel string, entry fs.DirEntry) error { // what cannot be read cannot be copied either
		if strings.Contains(entry.Name(), ".so") {
			r.inside[entry.Name()] = rel
		}
		return nil
	})
	for _, glob := range roots {
		matches, _ := fs.Glob(os.DirFS(prefix), glob)
		for _, rel := range matches {
			r.follow(rel, false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.inside)) {
		if slices.ContainsFunc(plugIns, func(glob string) bool { matches, _ := path.Match(glob, name); return matches }) {
			r.follow(r.inside[name], true)
		}
	}
	needs := Needs{identity: r.identity}
	for _, name := range slices.Sorted(maps.Keys(r.outside)) {
		slices.Sort(r.outside[name].Versions)
		needs.Libraries = append(needs.Libraries, *r.outside[name])
	}
	return needs
}

type reader struct {
	prefix, identity string
	inside           map[string]string
	seen             map[string]bool
	outside          map[string]*Library
}

func (r *reader) follow(rel string, optional bool) {
	if r.seen[rel] {
		return
	}
	r.seen[rel] = true
	file, err := elf.Open(filepath.Join(r.prefix, rel))
	if err != nil {
		return // a script
	}
	defer file.Close()
	if r.identity == "" {
		r.identity = identityOf(file)
	}
	// A static file has none of these.
	names, _ := file.ImportedLibraries()
	symbols, _ := file.ImportedSymbols()
	runPath, _ := file.DynString(elf.DT_RUNPATH)
	oldRunPath, _ := file.DynString(elf.DT_RPATH)
	for _, name := range names {
		if own, isInside := r.inside[name]; isInside {
			r.follow(own, optional)
			continue
		}
		library := r.outside[name]
		if library == nil {
			library = &Library{Name: name, User: rel, Optional: optional}
			r.outside[name] = library
		}
		for _, dir := range filepath.SplitList(strings.Join(slices.Concat(runPath, oldRunPath), ":")) {
			if filepath.IsAbs(dir) && !slices.Contains(library.RunPath, dir) {
				library.RunPath = append(library.RunPath, dir)
			}
		}
		for _, symbol := range symbols {
			if symbol.Library == name && optional == library.Optional && !slices.Contains(library.Versions, symbol.Version) {
				library.Versions = append(library.Versions, symbol.Version)
			}
		}
	}
}
