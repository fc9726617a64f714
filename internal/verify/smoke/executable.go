package smoke

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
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

// checkExecutable refuses one that cannot run where the install does.
func (s *session) checkExecutable() error {
	if s.Program == "" || isSource(s.Program) || !s.parts.OtherArch(s.Program) {
		return nil
	}
	theirs, _ := install.Inspect(s.Program)
	return usage.Errorf("--program %s is for the architecture %s, and the MPI in %s is for %s; build it with that MPI, or give its source",
		s.Program, theirs, s.Prefix, s.parts.Arch)
}

// placeExecutable copies the user's executable among the programs, with the libraries that it finds by $ORIGIN.
func (s *session) placeExecutable(dir string) error {
	program, err := filepath.EvalSymlinks(s.Program)
	if err != nil {
		return err
	}
	if err := copyAs(program, filepath.Join(dir, programTest), 0o755); err != nil {
		return usage.Errorf("--program: %w", err)
	}
	s.noteOtherMPI(program)
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(program), "${ORIGIN}", filepath.Dir(program))
	directories := slices.Concat(searchDirs(program, elf.DT_RPATH), searchDirs(program, elf.DT_RUNPATH))
	directories = replaceAll(origin, slices.DeleteFunc(directories, func(directory string) bool { return !strings.Contains(directory, "ORIGIN") }))
	seen := map[string]bool{}
	for needs := dynamicStrings(program, elf.DT_NEEDED); len(needs) > 0; needs = needs[1:] {
		name := filepath.Base(needs[0])
		if library := firstHolding(directories, name); library != "" && !seen[name] && firstHolding([]string{s.libraryDir()}, name) == "" {
			seen[name], needs = true, append(needs, dynamicStrings(library, elf.DT_NEEDED)...)
			if err := copyAs(library, filepath.Join(dir, programLibraries, name), 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) libraryDir() string { return filepath.Dir(filepath.Join(s.Prefix, s.parts.Library)) }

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

// linkedElsewhere says which MPI library an executable would load that is not the install's.
func (s *session) linkedElsewhere(program string) string {
	needs := slices.DeleteFunc(dynamicStrings(program, elf.DT_NEEDED), func(name string) bool { return !mpiLibrary.MatchString(name) })
	library, err := filepath.EvalSymlinks(filepath.Join(s.Prefix, s.parts.Library))
	if len(needs) == 0 || err != nil {
		return ""
	}
	// A run path of the old kind comes before LD_LIBRARY_PATH, which is not even set for a distribution's MPI.
	runPath := searchDirs(program, elf.DT_RPATH)
	if s.parts.System {
		runPath = append(runPath, searchDirs(program, elf.DT_RUNPATH)...)
	}
	runPath = slices.DeleteFunc(runPath, func(directory string) bool { return !filepath.IsAbs(directory) })
	soname := cmp.Or(strings.Join(dynamicStrings(library, elf.DT_SONAME), ""), filepath.Base(s.parts.Library))
	for _, name := range needs {
		// Stacks can share a directory, so a binding is the install's only if it leads to its library.
		ours := firstHolding([]string{s.libraryDir(), filepath.Dir(library)}, name)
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

func (s *session) noteOtherMPI(program string) {
	other := s.linkedElsewhere(program)
	if other == "" || len(s.Recipe.OwnTests) > 0 {
		return
	}
	s.otherMPI = fmt.Sprintf("%s is linked to %s, which is not the MPI in %s", filepath.Base(s.Program), printable.Line(other), s.Prefix)
	s.findings.Add(finding.Finding{
		ID: postmortem.LauncherMismatch, Severity: finding.Fatal, Evidence: s.otherMPI,
		Cause:   "The program was built with another MPI. Under this one's launcher each process would be rank 0 of 1, or would not start.",
		Confirm: shellLine(nil, []string{"readelf", "--dynamic", s.Program}),
		Remedy:  "Build the program with this MPI, give --program its source, or give --prefix the MPI that it was built with.",
	})
}

// withProgramLibraries has a built executable, which may name no directory, load the install's libraries and its own.
func (s *session) withProgramLibraries(transport recipe.Transport) recipe.Transport {
	if isSource(s.Program) {
		return transport
	}
	directories := []string{filepath.Join(s.nodePrograms, programLibraries)}
	if !s.parts.System {
		directories = slices.Insert(directories, 0, filepath.Join(s.nodePrefix, filepath.Dir(s.parts.Library)))
	}
	directories = append(directories, filepath.SplitList(s.Env.Get("LD_LIBRARY_PATH"))...)
	env := map[string]string{}
	maps.Copy(env, transport.Env)
	env["LD_LIBRARY_PATH"] = strings.Join(directories, ":")
	transport.Env = env
	return transport
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
