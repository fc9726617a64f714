package toolchain

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/plan"
)

// binutils are those that configure and libtool look for. The compiler finds as and ld itself.
var binutils = []string{"ar", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip"}

// compilerName splits aarch64-none-linux-gnu-gcc-13 after its triple.
var compilerName = regexp.MustCompile(`^(.+-)(gcc|cc|clang)(-[\d.]+)?$`)

// systemDirs hold the build host's own tools under their plain names.
var systemDirs = []string{"/usr/bin", "/bin"}

// BinutilsOf gives the file of each tool that is installed: the one beside the C compiler, or else the one on PATH.
func BinutilsOf(t plan.Toolchain, env process.Env) map[string]string {
	files, prefixes := map[string]string{}, binutilsPrefixes(t, env)
	for _, tool := range binutils {
		if i := slices.IndexFunc(prefixes, func(prefix string) bool { return env.Has(prefix + tool) }); i >= 0 {
			files[tool] = prefixes[i] + tool
		} else if file := onPath(t, env, tool); file != "" {
			files[tool] = file
		}
	}
	return files
}

// Binutils sets AR, STRIP and the rest, but for those that configure finds by itself.
func Binutils(t plan.Toolchain, env process.Env) (settings []string) {
	files := BinutilsOf(t, env)
	for _, tool := range binutils {
		if file := files[tool]; file != "" && !fsutil.Same(file, onPath(t, env, tool)) {
			settings = append(settings, strings.ToUpper(tool)+"="+file)
		}
	}
	return settings
}

// onPath finds a tool as configure does.
func onPath(t plan.Toolchain, env process.Env, tool string) string {
	if t.Cross && env.Has(t.Triple+"-"+tool) {
		tool = t.Triple + "-" + tool
	}
	file, _ := env.LookPath(tool)
	return file
}

// binutilsPrefixes lists what the paths of the compiler's own binutils may start with, best first.
func binutilsPrefixes(t plan.Toolchain, env process.Env) (prefixes []string) {
	command := strings.TrimPrefix(t.CC, "ccache ")
	if strings.TrimSpace(command) == "" {
		return nil
	}
	named, _ := env.LookPath(strings.Fields(command)[0])
	// A link to the compiler may stand alone, or have links to the binutils beside it.
	for _, compiler := range []string{named, Locate(command, env)} {
		if !filepath.IsAbs(compiler) {
			continue
		}
		dir, name := filepath.Split(compiler)
		system := slices.Contains(systemDirs, filepath.Clean(dir))
		parts := compilerName.FindStringSubmatch(name)
		switch {
		case system && !t.Cross:
		case parts != nil:
			prefixes = append(prefixes, dir+parts[1])
		case !system:
			prefixes = append(prefixes, dir+t.Triple+"-", dir+"llvm-", dir)
		}
	}
	return prefixes
}
