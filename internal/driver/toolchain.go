package driver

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
	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// equip returns the platform with the command line's toolchain, and loads its modules into this process.
func (d *Driver) equip(ctx context.Context, p *platform.Platform, override platform.Toolchain) (*platform.Platform, error) {
	equipped, err := p.Overridden(override, d.Host.WorkDir)
	if err != nil {
		return nil, err
	}
	settings, err := d.loadModules(ctx, equipped.Toolchain.Modules)
	if at := p.Toolchain.Pos.Key("modules"); err != nil && override.Modules == nil && ctx.Err() == nil {
		return nil, at.Errorf("%w", err)
	}
	equipped.Toolchain.UseModules(settings)
	return equipped, err
}

func (d *Driver) loadModules(ctx context.Context, names []string) (modules.Settings, error) {
	settings, err := modules.Load(ctx, names)
	if err != nil {
		return nil, err
	}
	return settings, settings.Apply()
}

// inspect adds to a plan what only this machine can say: which compilers and libraries its names stand for.
func (d *Driver) inspect(ctx context.Context, p *plan.Plan) {
	if p.Unsupported != nil {
		return
	}
	env, _ := build.Environment(p.Toolchain)
	for _, command := range p.Compilers() {
		// The distribution's own compiler is updated in place, and so is what it built.
		if file := toolchain.Locate(command, env); file != "" && (p.Toolchain.Chosen || !strings.HasPrefix(file, "/usr/bin/")) {
			p.Identities = append(p.Identities, file+": "+toolchain.Version(ctx, command, env))
		}
	}
	if sysroot := p.Toolchain.Sysroot; sysroot != "" {
		if _, err := os.ReadDir(sysroot); err != nil {
			p.Faults = append(p.Faults, fmt.Sprintf("the sysroot: %v; name the directory that holds the target's usr/include", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Options)) {
		if err := findLibrary(ctx, p, env, name); err != nil {
			p.Faults = append(p.Faults, fmt.Sprintf("--with %s: %v", strings.TrimSuffix(name+"="+p.Options[name], "="), err))
		}
	}
}

func findLibrary(ctx context.Context, p *plan.Plan, env []string, name string) error {
	option, dir := p.Recipe.Options[name], p.Options[name]
	if option.Fortran && option.Header != "" && !toolchain.HasFortranHeader(p.Toolchain) {
		return fmt.Errorf("neither compiler has %s; name newer ones, or say --without %s", option.Header, name)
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
	p.Libraries = append(p.Libraries, library)
	found, unknown := version.Parse(library.Version)
	for _, oldest := range p.Recipe.Oldest {
		if unknown == nil && oldest.Option == name && oldest.When.Holds(p.Context()) && version.Compare(found, oldest.Library) < 0 {
			return fmt.Errorf("%s is version %s; name a copy of %s or later. %s", library.File, found, oldest.Library, oldest.Why)
		}
	}
	return nil
}

// checkToolchain refuses, before anything is unpacked, what inspect found wrong and a named compiler that is missing.
func checkToolchain(p *plan.Plan) error {
	if len(p.Faults) > 0 {
		return usage.Errorf("%s: %s", p.Title(), strings.Join(p.Faults, "\n"))
	}
	// The platform's own C and C++ compilers are among its needs, which name their packages.
	named := p.Platform.Toolchain.Given
	if p.UsesFortran() {
		named = append(slices.Clone(named), p.Toolchain.FC)
	}
	for _, command := range named {
		if toolchain.Locate(command, p.Toolchain.Loaded.Over(nil)) == "" {
			return usage.Errorf("the compiler %s is not installed, or not on PATH; see mpiport doctor %s, give its path, or load its --module", strings.Fields(command)[0], p.Platform.Name)
		}
	}
	return nil
}
