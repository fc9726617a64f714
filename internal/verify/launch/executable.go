package launch

import (
	"cmp"
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

// programLibraries is the directory, among the programs, of the libraries that the user's executable keeps beside itself.
const programLibraries = "program.libs"

// isExecutable tells a program from an object file, and from a library, which has no entry point.
func isExecutable(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return (file.Type == elf.ET_EXEC || file.Type == elf.ET_DYN) && file.Entry != 0
}

func dynamicStrings(path string, tag elf.DynTag) []string {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	values, _ := file.DynString(tag) // a static program has none
	return values
}

func searchDirs(path string, tag elf.DynTag) []string {
	return filepath.SplitList(strings.Join(dynamicStrings(path, tag), ":"))
}

// copyExecutable copies the user's executable among the programs, with the libraries that it finds by $ORIGIN.
func (p Program) copyExecutable(b *Testbed) error {
	program, err := filepath.EvalSymlinks(p.Path)
	if err != nil {
		return err
	}
	if err := copyAs(program, filepath.Join(b.ProgramDir(), result.ProgramTest), 0o755); err != nil {
		return usage.Errorf("--program: %w", err)
	}
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(program), "${ORIGIN}", filepath.Dir(program))
	directories := slices.Concat(searchDirs(program, elf.DT_RPATH), searchDirs(program, elf.DT_RUNPATH))
	directories = replaceAll(origin, slices.DeleteFunc(directories, func(directory string) bool { return !strings.Contains(directory, "ORIGIN") }))
	seen := map[string]bool{}
	for needs := dynamicStrings(program, elf.DT_NEEDED); len(needs) > 0; needs = needs[1:] {
		name := filepath.Base(needs[0])
		if library := firstHolding(directories, name); library != "" && !seen[name] && firstHolding([]string{b.LibraryDir()}, name) == "" {
			seen[name], needs = true, append(needs, dynamicStrings(library, elf.DT_NEEDED)...)
			if err := copyAs(library, filepath.Join(b.ProgramDir(), programLibraries, name), 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

func firstHolding(directories []string, name string) string {
	for _, directory := range directories {
		if _, err := os.Stat(filepath.Join(directory, name)); err == nil {
			return filepath.Join(directory, name)
		}
	}
	return ""
}

// mpiLibrary matches what MPIs call their libraries and their language bindings.
var mpiLibrary = regexp.MustCompile(`^libmpi(|ch\w*|fort|cxx|_\w+)\.so`)

// OtherMPI says which MPI library an executable would load that is not the install's.
func (p Program) OtherMPI(b *Testbed) string {
	needs := slices.DeleteFunc(dynamicStrings(p.Path, elf.DT_NEEDED), func(name string) bool { return !mpiLibrary.MatchString(name) })
	library, err := filepath.EvalSymlinks(filepath.Join(b.Prefix, b.Parts.Library))
	if len(needs) == 0 || err != nil {
		return ""
	}
	// A run path of the old kind comes before LD_LIBRARY_PATH, which is not even set for a distribution's MPI.
	runPath := searchDirs(p.Path, elf.DT_RPATH)
	if b.Parts.System {
		runPath = append(runPath, searchDirs(p.Path, elf.DT_RUNPATH)...)
	}
	runPath = slices.DeleteFunc(runPath, func(directory string) bool { return !filepath.IsAbs(directory) })
	soname := cmp.Or(strings.Join(dynamicStrings(library, elf.DT_SONAME), ""), filepath.Base(b.Parts.Library))
	for _, name := range needs {
		// Stacks can share a directory, so a binding is the install's only if it leads to its library.
		ours := firstHolding([]string{b.LibraryDir(), filepath.Dir(library)}, name)
		if name != soname && !slices.Contains(dynamicStrings(ours, elf.DT_NEEDED), soname) {
			continue
		}
		if theirs := firstHolding(runPath, name); theirs != "" && !sameFile(theirs, ours) {
			return theirs
		}
		return ""
	}
	return needs[0]
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
