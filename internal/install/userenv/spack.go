package userenv

import (
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
)

// The part of Spack's packages.yaml that declares an external.
type (
	spackFile struct {
		Packages map[string]spackPackage `yaml:"packages"`
	}
	spackPackage struct {
		Buildable bool            `yaml:"buildable"`
		Externals []spackExternal `yaml:"externals"`
	}
	spackExternal struct {
		Spec    string   `yaml:"spec"`
		Prefix  string   `yaml:"prefix"`
		Modules []string `yaml:"modules,omitempty"`
		Extra   struct {
			Environment struct {
				Set map[string]string `yaml:"set"`
			} `yaml:"environment"`
		} `yaml:"extra_attributes"`
	}
)

// WriteSpack prints an entry of packages.yaml that makes the install an external.
func (p Project) WriteSpack(w io.Writer, i install.Install) error {
	known := i.Recipe.Spack
	if known.Package == "" {
		return usage.Errorf(`the recipe of %s names no package of Spack's; add a [spack] table with package = "NAME" to it`, i.Recipe.Name)
	}
	parts, err := i.Locate()
	if err != nil {
		return err
	}
	if parts.System {
		return usage.Errorf("%s is a distribution's package, whose wrappers Spack would not find by their names; use spack external find %s", p.Title, known.Package)
	}
	spec := known.Package + "@" + p.Version
	if known.WithoutFortran != "" && !HasFortran(i, parts) {
		spec += " " + known.WithoutFortran
	}
	if target := p.Arch; p.Cross {
		if p.ELF.Bits == "32" {
			target = p.cpuFamily() // x86 and arm
		}
		spec += " target=" + target
	}
	external := spackExternal{Spec: spec, Prefix: p.Prefix, Modules: p.Modules}
	external.Extra.Environment.Set = map[string]string{}
	for _, pair := range p.Environment() {
		name, value, _ := strings.Cut(pair, "=")
		external.Extra.Environment.Set[name] = value
	}
	fmt.Fprintf(w, "# %s\n# Use it as: spack config add --file FILE\n", oneLine(p.Title))
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(spackFile{map[string]spackPackage{known.Package: {Externals: []spackExternal{external}}}}); err != nil {
		return err
	}
	return encoder.Close()
}
