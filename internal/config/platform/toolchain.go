package platform

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Toolchain replaces the compilers that the triple implies.
type Toolchain struct {
	CC      string   `toml:"cc"`
	CXX     string   `toml:"cxx"`
	FC      string   `toml:"fc"`
	Modules []string `toml:"modules"`
	Sysroot string   `toml:"sysroot"`
	// Emulator and SystemEmulator replace qemu-ARCH and qemu-system-ARCH.
	Emulator       string `toml:"emulator" digest:"omitempty"`
	SystemEmulator string `toml:"system_emulator" digest:"omitempty"`
	// Configure holds arguments for every stack's configure.
	Configure []string     `toml:"configure"`
	Pos       tomlfile.Pos `toml:"-"`

	// GivenConfigure and Given are the command line's arguments and compilers.
	GivenConfigure, Given []string `toml:"-"`
	// Loaded is what the modules have set.
	Loaded modules.Settings `toml:"-"`
}

func (t *Toolchain) compilers() map[string]*string {
	return map[string]*string{"cc": &t.CC, "cxx": &t.CXX, "fc": &t.FC}
}

// resolve makes each relative path start where startOf says. A bare name is for PATH to find.
func (t *Toolchain) resolve(startOf func(key string) string) {
	resolvePath(&t.Sysroot, startOf("sysroot"))
	for key, program := range map[string]*string{"emulator": &t.Emulator, "system_emulator": &t.SystemEmulator} {
		if strings.Contains(*program, "/") {
			resolvePath(program, startOf(key))
		}
	}
	for key, command := range t.compilers() {
		program, args, _ := strings.Cut(strings.TrimSpace(*command), " ")
		if strings.Contains(program, "/") {
			resolvePath(&program, startOf(key))
		}
		*command = strings.TrimSpace(program + " " + args)
	}
}

func (t *Toolchain) finish() error {
	t.resolve(func(key string) string { return filepath.Dir(t.Pos.Key(key).File) })
	for _, name := range t.Modules {
		if err := modules.CheckName(name); err != nil {
			return t.Pos.Key("modules").Errorf("%w", err)
		}
	}
	for _, arg := range t.Configure {
		if err := recipe.CheckFlag(arg); err != nil {
			return t.Pos.Key("configure").Errorf("%w", err)
		}
	}
	return nil
}

// Overridden is a copy of the platform with the command line's toolchain, whose paths start at workDir.
// Its modules replace the platform's, and its configure arguments come after them.
func (p *Platform) Overridden(given Toolchain, workDir string) (*Platform, error) {
	for _, arg := range given.Configure {
		if err := recipe.CheckFlag(arg); err != nil {
			return nil, usage.Errorf("--configure-arg: %w", err)
		}
	}
	given.resolve(func(string) string { return workDir })
	copied := *p
	t := &copied.Toolchain
	for key, command := range given.compilers() {
		if *command != "" {
			*t.compilers()[key], t.Given = *command, append(t.Given, *command)
		}
	}
	t.Emulator, t.SystemEmulator = cmp.Or(given.Emulator, t.Emulator), cmp.Or(given.SystemEmulator, t.SystemEmulator)
	if t.Sysroot, t.GivenConfigure = cmp.Or(given.Sysroot, t.Sysroot), given.Configure; given.Modules != nil {
		t.Modules = slices.DeleteFunc(slices.Clone(given.Modules), func(name string) bool { return name == "" })
	}
	return &copied, nil
}

// UseModules takes the compilers that the modules name, where the toolchain names none.
func (t *Toolchain) UseModules(loaded modules.Settings) {
	t.Loaded = loaded
	for key, command := range t.compilers() {
		*command = cmp.Or(*command, strings.TrimSpace(loaded[strings.ToUpper(key)]))
	}
}

// resolvePath makes a relative path start at dir.
func resolvePath(path *string, dir string) {
	if *path == "" || filepath.IsAbs(*path) {
		return
	}
	if absolute, err := filepath.Abs(filepath.Join(dir, *path)); err == nil {
		*path = absolute
	}
}
