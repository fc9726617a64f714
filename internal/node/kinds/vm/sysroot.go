package vm

import (
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

var (
	programDirs = []string{"bin", "usr/bin", "sbin", "usr/sbin"}
	libraryDirs = []string{"lib/*-linux-*", "usr/lib/*-linux-*", "lib64", "usr/lib64", "lib", "usr/lib"}
)

// abi is what an ELF file must share with the guest to run there.
type abi struct {
	machine elf.Machine
	class   elf.Class
	order   elf.Data
}

// object is an ELF program or library on the host.
type object struct {
	path   string
	abi    abi
	loader string
	needs  []string
	// runPath holds the directories that it names for its libraries.
	runPath []string
	// versions counts symbol versions, of which a newer C library has more.
	versions int
}

func readObject(path string) (object, error) {
	file, err := elf.Open(path)
	if err != nil {
		return object{}, err
	}
	defer file.Close()
	found := object{path: path, abi: abi{file.Machine, file.Class, file.Data}}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			if err != nil {
				return object{}, err
			}
			found.loader = strings.TrimRight(string(name), "\x00")
		}
	}
	if definitions := file.SectionByType(elf.SHT_GNU_VERDEF); definitions != nil {
		found.versions = int(definitions.Info)
	}
	for _, tag := range []elf.DynTag{elf.DT_RUNPATH, elf.DT_RPATH} {
		lists, _ := file.DynString(tag)
		found.runPath = append(found.runPath, filepath.SplitList(strings.Join(lists, ":"))...)
	}
	found.needs, err = file.ImportedLibraries()
	return found, err
}

// sysroots are the trees that a guest's programs and libraries come from, the preferred first.
type sysroots struct {
	abi   abi
	roots []string
}

// find returns the first file for the guest's ABI that matches name in one of the directories.
func (s sysroots) find(directories []string, name string) (object, bool) {
	for _, root := range s.roots {
		for _, directory := range directories {
			matches, _ := fs.Glob(os.DirFS(root), path.Join(directory, name))
			for _, match := range matches {
				resolved, err := resolveInside(root, match)
				if err != nil {
					continue
				}
				if found, err := readObject(resolved); err == nil && found.abi == s.abi {
					return found, true
				}
			}
		}
	}
	return object{}, false
}

func (s sysroots) program(name string) (object, bool) { return s.find(programDirs, name) }

func (s sysroots) library(name string) (object, bool) { return s.find(libraryDirs, name) }

// closure finds the libraries that some objects need, and those that they need
// in turn, but for any that the guest has. It returns their paths by name. One
// that is nowhere is left for the guest's loader to report.
func (s sysroots) closure(users []object, guestHas func(name, path string) bool) map[string]string {
	paths, seen := map[string]string{}, map[string]bool{}
	var add func(user object)
	add = func(user object) {
		for _, name := range user.needs {
			if seen[name] || strings.ContainsAny(name, `/*?[\`) {
				continue
			}
			seen[name] = true
			if library, ok := s.libraryOf(user, name); ok && !guestHas(name, library.path) {
				paths[name] = library.path
				add(library)
			}
		}
	}
	for _, user := range users {
		add(user)
	}
	return paths
}

// libraryOf looks in the user's run path first, as a loader does.
func (s sysroots) libraryOf(user object, name string) (object, bool) {
	origin := filepath.Dir(user.path)
	for _, dir := range user.runPath {
		dir = strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin).Replace(dir)
		if found, err := readObject(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) && found.abi == s.abi {
			return found, true
		}
	}
	return s.library(name)
}

// resolveInside follows links as if root were /, for a copy of a board's file
// system has absolute links that must not lead to the host's files.
func resolveInside(root, name string) (string, error) {
	const maxLinks = 40
	done, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(done, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(filepath.Join(root, next))
		if err != nil {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("too many links")
		}
		if path.IsAbs(target) {
			done = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return filepath.Join(root, done), nil
}
