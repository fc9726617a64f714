package build

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// method is raised when a change to this package changes what a build gives.
const method = "1"

// treeInputs is all that the build depends on but the patches.
func (c *cell) treeInputs(sourceSum string) inputs.Set {
	set := inputs.Set{
		"mpiport's method": {method, inputs.Digest(libtoolShortCuts)},
		"source":           {"sha256:" + sourceSum},
		"preparation":      c.plan.Values(result.ChoicePrepare),
		"configure line":   c.plan.ConfigureArgs(),
		"make line":        c.plan.Values(result.ChoiceMake),
		"skipped folders":  c.plan.Values(result.ChoiceSkip),
		"shell":            {c.plan.Recipe.Shell},
	}
	maps.Copy(set, c.compiler.Inputs)
	return set
}

// installInputs is all that the install depends on.
func (c *cell) installInputs(sourceSum string) inputs.Set {
	set := c.treeInputs(sourceSum)
	if input, _, is := c.unreleased(); is {
		set["source"] = []string{input}
	}
	set["install checks"] = slices.Concat(c.plan.Recipe.Install.Expect, c.plan.Recipe.Install.Wrappers, []string{c.plan.Platform.ELF().String()})
	set["patch list"] = c.plan.Values(result.ChoicePatch)
	for _, p := range c.plan.Patches {
		set["patch "+p.Name] = []string{"sha256:" + p.SHA256}
	}
	maps.Copy(set, c.libraries.keys)
	return set
}

// Key is all that a plan's install depends on.
type Key struct{ cell *cell }

// KeyOf builds nothing, and runs only the compiler.
func KeyOf(ctx context.Context, p *plan.Plan) (Key, error) {
	c := &cell{plan: p}
	return Key{c}, c.identify(ctx)
}

// Hash changes whenever the install would have to be built again.
func (k Key) Hash() string {
	return k.cell.installInputs(k.cell.plan.Release.SHA256 + k.cell.plan.Release.Distro.SHA256).Hash()
}

// Matches reports whether dir holds that install, whole, whichever prefix it was configured for.
func (k Key) Matches(dir string) bool {
	m, err := install.ReadManifest(dir)
	return err == nil && len(k.cell.changesSince(m)) == 0 && m.Damaged(dir) == ""
}

// identify settles the build's environment, and finds out which compiler that gives.
func (c *cell) identify(ctx context.Context) error {
	if err := c.identifyCompiler(ctx); err != nil {
		return err
	}
	return c.identifyLibraries(ctx)
}

func (c *cell) identifyCompiler(ctx context.Context) (err error) {
	p := c.plan
	var keyed []string
	c.env, keyed = Environment(p.Toolchain)
	if c.sanitized() {
		c.env = append(c.env, recipe.NoLeakCheck) // or configure takes a test that leaks for one that fails
	}
	if c.compiler, err = toolchain.Identify(ctx, p.Toolchain, slices.Concat(p.ConfigureArgs(), p.Values(result.ChoiceMake), keyed), slices.Concat(c.env, noCcache)); err == nil {
		c.compiler.Inputs["environment"] = keyed
	}
	return err
}

// findCurrent returns an install that is already what the plan asks for, or else why there is none.
func (c *cell) findCurrent() (dir string, reasons []string) {
	if c.Clean {
		return "", []string{"--clean was given"}
	}
	// The candidate is the newer, so its differences are the ones to report.
	for _, dir := range []string{c.slot.Prefix, c.slot.Candidate()} {
		manifest, err := install.ReadManifest(dir)
		if err != nil {
			continue
		}
		if reasons = c.changesSince(manifest); len(reasons) > 0 {
			continue
		}
		if manifest.MovedTo(c.slot.Prefix) {
			reasons = []string{"the install was moved from " + manifest.Prefix}
		} else if damaged := manifest.Damaged(dir); damaged != "" {
			reasons = []string{damaged + " is missing from the install, or was changed"}
		} else {
			return dir, nil
		}
	}
	// Other flags mean another prefix, so the likeliest comparison is next door.
	if reasons == nil {
		if siblings := install.List(c.Home, c.plan.Platform.Name, c.plan.Recipe.Name, c.plan.Release.Version); len(siblings) > 0 {
			reasons = c.changesSince(siblings[0].Manifest)
		}
	}
	if len(reasons) == 0 {
		reasons = []string{"it is not installed yet"}
	}
	return "", reasons
}

// changesSince accepts an install made from either of the release's tarballs.
func (c *cell) changesSince(m install.Manifest) []string {
	sum := m.Source.SHA256
	if !c.isPinned(sum) {
		sum = ""
	}
	return c.installInputs(sum).Changes(m.Inputs)
}

func (c *cell) isPinned(sum string) bool {
	return sum != "" && (sum == c.plan.Release.SHA256 || sum == c.plan.Release.Distro.SHA256)
}

func (c *cell) manifest() install.Manifest {
	p := c.plan
	m := install.Manifest{
		Platform: p.Platform.Name, Stack: p.Recipe.Name, Version: p.Release.Version, Options: p.Options,
		Host: p.Context().Host, Cross: p.Toolchain.Cross, Prefix: c.slot.Prefix, Built: time.Now().UTC(),
		Source:    install.Source{File: c.tarball.Name, Origin: c.tarball.Origin, SHA256: c.tarball.SHA256},
		Patches:   []install.Patch{},
		Configure: c.configureArgs(),
		Compiler:  install.Compiler{CC: p.Toolchain.CC, CXX: p.Toolchain.CXX, Version: c.compiler.Version, Modules: p.Toolchain.Modules, Identities: p.Identities},
		Libraries: p.Libraries, IsLibrary: p.Recipe.IsLibrary, Held: c.libraries.held,
		Choices: p.Choices,
		Inputs:  c.installInputs(c.tarball.SHA256),
	}
	if p.UsesFortran() {
		m.Compiler.FC = p.Toolchain.FC
	}
	if _, entry, is := c.unreleased(); is {
		m.Source = entry
	}
	for _, patch := range p.Patches {
		m.Patches = append(m.Patches, install.Patch{Name: patch.Name, SHA256: patch.SHA256})
	}
	return m
}
