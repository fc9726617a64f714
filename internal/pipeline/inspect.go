package pipeline

import (
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// Inspect gives the plan with what only this machine can say: which compilers and libraries its names stand for.
func Inspect(ctx context.Context, p *plan.Plan) *plan.Plan {
	if p.Unsupported != nil {
		return p
	}
	found := plan.Inspection{LibraryDirs: map[string]string{}}
	env, _ := build.Environment(p.Toolchain)
	for _, command := range p.Compilers() {
		// The distribution's own compiler is updated in place, and so is what it built.
		if file := toolchain.Locate(command, env); file != "" && (p.Toolchain.Chosen || !strings.HasPrefix(file, "/usr/bin/")) {
			found.Identities = append(found.Identities, file+": "+toolchain.Version(ctx, command, env))
		}
	}
	if sysroot := p.Toolchain.Sysroot; sysroot != "" {
		if _, err := os.ReadDir(sysroot); err != nil {
			found.Faults = append(found.Faults, fmt.Sprintf("the sysroot: %v; name the directory that holds the target's usr/include", err))
		}
	}
	for _, library := range p.Built {
		library = Inspect(ctx, library)
		found.Built = append(found.Built, library)
		for _, fault := range library.Faults {
			if !slices.Contains(found.Faults, fault) {
				found.Faults = append(found.Faults, "its library "+library.Title()+": "+fault)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Options)) {
		if err := findLibrary(ctx, p, env, name, &found); err != nil {
			found.Faults = append(found.Faults, fmt.Sprintf("--with %s: %v", strings.TrimSuffix(name+"="+p.Options[name], "="), err))
		}
	}
	return p.Inspected(found)
}

func findLibrary(ctx context.Context, p *plan.Plan, env []string, name string, found *plan.Inspection) error {
	option, dir := p.Recipe.Options[name], p.Options[name]
	if option.Fortran && option.Header != "" && !toolchain.HasFortranHeader(p.Toolchain) {
		return fmt.Errorf("neither compiler has %s; name newer ones, or say --without %s", option.Header, name)
	}
	if name == recipe.SanitizeOption {
		return findRuntimes(ctx, p)
	}
	if option.Value != recipe.Directory {
		return nil
	}
	if library := p.BuiltLibrary(option.Builds); library != nil {
		return checkOldest(p, name, "the library that would be built", library.Release.Version)
	}
	if !filepath.IsAbs(dir) {
		dir = "" // a word for configure, such as external
	} else if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("%w; name the library's prefix", err)
	}
	if option.Library == "" || dir == "" && option.Bundled {
		return nil
	}
	library, err := toolchain.FindLibrary(ctx, p.Toolchain, env, option, dir, fitsPlatform(p.Platform))
	if err != nil {
		if option.Builds != "" && dir == "" && !p.Toolchain.Cross {
			return fmt.Errorf("%w; --build-library %s builds one", err, option.Builds)
		}
		return err
	}
	library.Option = name
	found.Libraries = append(found.Libraries, library)
	if libDir := unusualLibraryDir(dir, option.Library, library.File); libDir != "" {
		found.LibraryDirs[name] = libDir
	}
	has, err := version.Parse(library.Version)
	if err != nil {
		return nil //nolint:nilerr // a library need not say its version
	}
	return checkOldest(p, name, library.File, has)
}

// unusualLibraryDir is the multiarch directory in which a prefix has the library that resolves to file. It is "" for lib and lib64.
func unusualLibraryDir(prefix, name, file string) string {
	if prefix == "" || fsutil.Same(filepath.Join(prefix, "lib", name), file) || fsutil.Same(filepath.Join(prefix, "lib64", name), file) {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Join(prefix, "lib")) // the library was found there
	for _, entry := range entries {
		if dir := filepath.Join(prefix, "lib", entry.Name()); fsutil.Same(filepath.Join(dir, name), file) {
			return dir
		}
	}
	return ""
}

func checkOldest(p *plan.Plan, option, library string, has version.Version) error {
	for _, oldest := range p.Recipe.Oldest {
		if oldest.Option == option && oldest.When.Holds(p.Context()) && version.Compare(has, oldest.Library) < 0 {
			return fmt.Errorf("%s is version %s; name a copy of %s or later. %s", library, has, oldest.Library, oldest.Why)
		}
	}
	return nil
}

func fitsPlatform(p *platform.Platform) func(*elf.File) error {
	return func(file *elf.File) error {
		if got, want := architecture.OfFile(file), p.ELF(); !want.Accepts(got) {
			return fmt.Errorf("is for another architecture: it is %s, and platform %s is %s; name a copy built for that", got, p.Name, want)
		}
		return nil
	}
}

// librarySearch looks where the platform's compiler does.
func librarySearch(ctx context.Context, p *platform.Platform) plan.LibrarySearch {
	return func(t plan.Toolchain, option recipe.Option) bool {
		env, _ := build.Environment(t)
		_, err := toolchain.FindLibrary(ctx, t, env, option, "", fitsPlatform(p))
		return err == nil
	}
}
