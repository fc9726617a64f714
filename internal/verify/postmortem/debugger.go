package postmortem

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
)

// unknownFormat is how gdb describes a file of an architecture that it was not built for. It then goes on, and shows nonsense.
var unknownFormat = regexp.MustCompile(`file type elf\d+-(little|big)\.`)

// FindDebugger finds a gdb that knows the architecture of an ELF file. Its error says which one is needed.
func FindDebugger(ctx context.Context, env process.Env, file string) (string, error) {
	if machineOf(file) == machineOf("/proc/self/exe") {
		for _, name := range []string{"gdb", "gdb-multiarch"} {
			if path, err := env.LookPath(name); err == nil {
				return path, nil
			}
		}
		return "", errNoGDB
	}
	candidates := []string{"gdb-multiarch", "gdb"}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		cross, _ := filepath.Glob(filepath.Join(dir, "*-linux-*-gdb")) // a directory may be named like a bad pattern
		candidates = append(candidates, cross...)
	}
	problem := "gdb-multiarch is not on PATH"
	for _, name := range candidates {
		path, err := env.LookPath(name)
		if err != nil {
			continue
		}
		ask := process.Command{Args: []string{path, "-nx", "-batch", "-readnever", "-iex", "set auto-load off", "-ex", "info files", file}, Env: debuggerEnv(env)}
		if text, _ := ask.CombinedOutput(ctx); strings.Contains(text, "file type") && !unknownFormat.MatchString(text) {
			return path, nil
		}
		problem = fmt.Sprintf("%s cannot read them", path)
	}
	arch := strings.ToLower(strings.TrimPrefix(machineOf(file).String(), "EM_"))
	return "", fmt.Errorf("programs for %s need a gdb that knows that architecture, and %s; install gdb-multiarch, or put a cross toolchain's TRIPLE-gdb on PATH", arch, problem)
}

var errNoGDB = errors.New("gdb is not on PATH")

func machineOf(path string) elf.Machine {
	file, err := elf.Open(path)
	if err != nil {
		return elf.EM_NONE
	}
	defer file.Close()
	return file.Machine
}

// debuggerEnv leaves debuginfod without its servers, so that it sends nothing off the machine.
func debuggerEnv(env process.Env) process.Env {
	return env.With(map[string]string{"DEBUGINFOD_URLS": "", "LC_ALL": "C"})
}

// EmulatedArguments tell gdb where the libraries are of a process that runs under user-mode emulation.
func EmulatedArguments(sysroot string, libraryDirs ...string) []string {
	return emulatedFiles(sysroot, libraryDirs).searchArguments()
}

// emulatedFiles are those of a process that ran on this machine, with the C library of its sysroot.
func emulatedFiles(sysroot string, libraryDirs []string) (f files) {
	for _, directory := range []string{"lib", "lib64", "usr/lib", "usr/lib64"} {
		if info, err := os.Stat(filepath.Join(sysroot, directory)); sysroot != "" && err == nil && info.IsDir() {
			f.sysroot, f.searchPath = sysroot, append(f.searchPath, filepath.Join(sysroot, directory))
		}
	}
	f.searchPath = append(f.searchPath, libraryDirs...)
	return f
}
