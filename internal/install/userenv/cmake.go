package userenv

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// cmakeLauncher exists as FindMPI's MPIEXEC_EXECUTABLE must be one file.
const cmakeLauncher = `set(MPIEXEC_EXECUTABLE "${CMAKE_BINARY_DIR}/mpiport-mpiexec" CACHE FILEPATH "")
file(WRITE "${CMAKE_BINARY_DIR}/mpiport-mpiexec" %s)
file(CHMOD "${CMAKE_BINARY_DIR}/mpiport-mpiexec" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(MPIEXEC_NUMPROC_FLAG "-n" CACHE STRING "")
`

func quoteCMake(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "\n", `\n`).Replace(text) + `"`
}

// cmakeFile gathers a toolchain file's statements.
type cmakeFile struct{ strings.Builder }

// set makes a list of the values.
func (f *cmakeFile) set(name string, values ...string) {
	f.WriteString("set(" + name)
	for _, value := range values {
		if len(values) > 1 {
			value = strings.ReplaceAll(value, ";", `\;`)
		}
		f.WriteString(" " + quoteCMake(value))
	}
	f.WriteString(")\n")
}

// cache sets what FindMPI would otherwise search for, and leaves it to be overridden with -D.
func (f *cmakeFile) cache(name, kind, value string) {
	fmt.Fprintf(f, "set(%s %s CACHE %s \"\")\n", name, quoteCMake(value), kind)
}

// WriteCMake prints a toolchain file.
func (p Project) WriteCMake(w io.Writer) error {
	var f cmakeFile
	fmt.Fprintf(&f, "# %s\n# Use it as: cmake -DCMAKE_TOOLCHAIN_FILE=FILE (CMake 3.19 or later)\n", oneLine(p.Title))
	if len(p.Modules) > 0 {
		fmt.Fprintf(&f, "# First: module load %s\n", oneLine(strings.Join(p.Modules, " ")))
	}
	if p.Cross {
		f.WriteString("\n")
		f.set("CMAKE_SYSTEM_NAME", "Linux")
		f.set("CMAKE_SYSTEM_PROCESSOR", p.Arch)
		for _, root := range p.findRoots() {
			fmt.Fprintf(&f, "list(APPEND CMAKE_FIND_ROOT_PATH %s)\n", quoteCMake(root))
		}
		f.set("CMAKE_FIND_ROOT_PATH_MODE_PROGRAM", "NEVER")
		for _, kind := range []string{"LIBRARY", "INCLUDE", "PACKAGE"} {
			f.set("CMAKE_FIND_ROOT_PATH_MODE_"+kind, "ONLY")
		}
		emulator := p.Emulator
		if emulator == nil {
			emulator = []string{"/usr/bin/env"} // the programs run here, yet try_run would refuse
		}
		f.set("CMAKE_CROSSCOMPILING_EMULATOR", emulator...)
		for _, tool := range slices.Sorted(maps.Keys(p.Binutils)) {
			f.cache("CMAKE_"+strings.ToUpper(tool), "FILEPATH", p.Binutils[tool])
		}
	}
	f.WriteString("\n")
	for _, l := range p.Languages {
		f.set("CMAKE_"+l.Name+"_COMPILER", l.Compiler...)
		if len(p.CFlags) > 0 && l.Name != Fortran {
			f.set("CMAKE_"+l.Name+"_FLAGS_INIT", strings.Join(p.CFlags, " "))
		}
	}
	f.WriteString("\n")
	p.cmakeMPI(&f)
	_, err := io.WriteString(w, f.String())
	return err
}

// findRoots must hold every library that the wrappers name, as FindMPI looks each one up.
func (p Project) findRoots() (roots []string) {
	candidates := []string{p.Prefix, p.Sysroot, p.RuntimeDir}
	for _, l := range p.Languages {
		for _, flag := range l.Link {
			if dir, found := strings.CutPrefix(flag, "-L"); found {
				candidates = append(candidates, dir)
			}
		}
	}
	for _, dir := range candidates {
		if dir != "" && !slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(dir+"/", root+"/") }) {
			roots = append(roots, dir)
		}
	}
	return roots
}

func (p Project) cmakeMPI(f *cmakeFile) {
	// For the wrappers, which FindMPI runs.
	for _, pair := range p.Environment() {
		name, value, _ := strings.Cut(pair, "=")
		f.set("ENV{"+name+"}", value)
	}
	for _, l := range p.Languages {
		prefix := "MPI_" + l.Name + "_"
		if l.Wrapper != "" {
			f.cache(prefix+"COMPILER", "FILEPATH", l.Wrapper)
			continue
		}
		if l.Link == nil {
			continue
		}
		f.cache(prefix+"HEADER_DIR", "PATH", filepath.Dir(l.Header))
		f.cache(prefix+"LIB_NAMES", "STRING", libraryName(l.Library))
		f.cache("MPI_"+libraryName(l.Library)+"_LIBRARY", "FILEPATH", l.Library)
	}
	if len(p.Launcher) > 0 {
		fmt.Fprintf(f, cmakeLauncher, quoteCMake("#!/bin/sh\nexec "+shellescape.QuoteCommand(p.Launcher)+" \"$@\"\n"))
	}
}
