// Package platform describes one kind of machine, and what it picks for each stack.
package platform

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Platform is a file under platforms/, laid over those that it extends.
type Platform struct {
	Name string `toml:"-"`
	Identity

	Arch   string `toml:"arch"`
	Triple string `toml:"triple"`
	// OtherTriples are what other distributions call their cross compilers.
	OtherTriples []string `toml:"other_triples"`
	ELFMachine   string   `toml:"elf_machine"`
	Loader       string   `toml:"loader"`
	RunsOn       []string `toml:"runs_on"`
	// QEMU and CPU are the architecture and the CPU model that emulators present.
	QEMU string `toml:"qemu"`
	CPU  string `toml:"cpu"`

	// Architecture is its row of the table, which fills in the keys above. It is zero where there is none.
	Architecture architecture.Architecture `toml:"-" digest:"omitempty"`

	Toolchain Toolchain             `toml:"toolchain"`
	VM        nodespec.VMDefinition `toml:"vm"`
	Facts     condition.Facts       `toml:"facts"`
	Fences    recipe.Fences         `toml:"fences"`
	CI        CI                    `toml:"ci"`
	Slurm     Slurm                 `toml:"slurm"`
	// Require lists what a node must have for its probe to pass.
	Require []string       `toml:"require"`
	CFlags  []recipe.Flags `toml:"cflags"`
	Needs   []recipe.Need  `toml:"need"`
	// DefaultStacks are built when none is named.
	DefaultStacks []string         `toml:"stacks"`
	Stacks        map[string]Stack `toml:"stack"`
	Pos           tomlfile.Pos     `toml:"-"`
}

// Identity holds the keys that a platform does not inherit.
type Identity struct {
	Description string   `toml:"description"`
	Extends     string   `toml:"extends"`
	Aliases     []string `toml:"aliases"`
	// Generic marks the platform that `native` means on a machine of its architecture.
	Generic bool `toml:"generic"`
	// Abstract marks a platform that is only there to be extended.
	Abstract bool `toml:"abstract"`
}

// CI says where GitHub Actions runs a platform's cells.
type CI struct {
	// Runner is the value for runs-on, and Arch the architecture of that machine.
	Runner string `toml:"runner"`
	Arch   string `toml:"arch"`
}

// Slurm says where matrix run --on slurm builds a platform's cells.
type Slurm struct {
	Partition string `toml:"partition"`
}

// Stack is what a platform picks for one recipe.
type Stack struct {
	Version version.Version `toml:"version"`
	recipe.Choices
	Pos tomlfile.Pos `toml:"-"`
}

// Finish resolves paths and validates a platform whose files have all been decoded.
func (p *Platform) Finish(recipes map[string]*recipe.Recipe, table *architecture.Table) error {
	if err := p.Toolchain.finish(); err != nil {
		return err
	}
	for _, path := range []*string{&p.VM.Kernel, &p.VM.Modules, &p.VM.Sysroot} {
		resolvePath(path, filepath.Dir(p.Pos.Key("vm").File))
	}
	if !p.Abstract {
		if err := p.finishMachine(table); err != nil {
			return err
		}
	}
	if err := nodespec.CheckPartition(p.Slurm.Partition); err != nil {
		return p.Pos.Key("slurm").Errorf("%w", err)
	}
	for _, name := range p.Require {
		if !slices.Contains(facts.Requirements(), name) {
			return p.Pos.Key("require").Errorf("%s", usage.Unknown("requirement", name, facts.Requirements()))
		}
	}
	for _, rule := range p.CFlags {
		if err := rule.Validate(nil); err != nil {
			return err
		}
	}
	return p.validateStacks(recipes)
}

func (p *Platform) validateStacks(recipes map[string]*recipe.Recipe) error {
	known := slices.Collect(maps.Keys(recipes))
	for _, name := range p.DefaultStacks {
		if recipes[name] == nil {
			return p.Pos.Key("stacks").Errorf("%s", usage.Unknown("stack", name, known))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Stacks)) {
		stack, r := p.Stacks[name], recipes[name]
		if r == nil {
			return stack.Pos.Errorf("%s", usage.Unknown("stack", name, known))
		}
		if !stack.Version.IsZero() {
			if _, err := r.Release(stack.Version); err != nil {
				return stack.Pos.Key("version").Errorf("%w", err)
			}
		}
		if err := stack.Validate(r); err != nil {
			return err
		}
	}
	return nil
}
