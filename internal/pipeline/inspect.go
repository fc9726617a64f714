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
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// Inspect gives the plan with what only this machine can say: which compilers and libraries its names stand for.
func Inspect(ctx context.Context, p *plan.Plan) *plan.Plan {
	if p.Unsupported != nil {
		return p
	}
	var found plan.Inspection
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
	if !filepath.IsAbs(dir) {
		dir = "" // a word for configure, such as external
	} else if _, err := os.ReadDir(dir); err != nil {
		return fmt.Errorf("%w; name the library's prefix", err)
	}
	if option.Library == "" || dir == "" && option.Bundled {
		return nil
	}
	want := p.Platform.ELF()
	library, err := toolchain.FindLibrary(ctx, p.Toolchain, env, option, dir, func(file *elf.File) error {
		if got := architecture.OfFile(file); !want.Accepts(got) {
			return fmt.Errorf("is for another architecture: it is %s, and platform %s is %s; name a copy built for that", got, p.Platform.Name, want)
		}
		return nil
	})
	if err != nil {
		return err
	}
	library.Option = name
	found.Libraries = append(found.Libraries, library)
	has, unknown := version.Parse(library.Version)
	for _, oldest := range p.Recipe.Oldest {
		if unknown == nil && oldest.Option == name && oldest.When.Holds(p.Context()) && version.Compare(has, oldest.Library) < 0 {
			return fmt.Errorf("%s is version %s; name a copy of %s or later. %s", library.File, has, oldest.Library, oldest.Why)
		}
	}
	return nil
}
