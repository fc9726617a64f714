package driver

import (
	"context"
	"debug/elf"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// Smoke tests installs that are already there: those of the cells, or the one at cells.Prefix.
func (d *Driver) Smoke(ctx context.Context, cells Cells, tests Tests) (report.Cells, error) {
	if err := errors.Join(tests.Check(), tests.on().check()); err != nil {
		return report.Cells{}, err
	}
	if cells.Prefix != "" {
		return d.smokePrefix(ctx, cells, tests)
	}
	all, err := d.installed(ctx, cells)
	if err != nil {
		return report.Cells{}, err
	}
	jobs := slices.DeleteFunc(slices.Clone(all), func(j job) bool { return j.plan.Unsupported != nil })
	release, err := d.lock(ctx, jobs)
	if err != nil {
		return report.Cells{}, err
	}
	defer release()
	for _, j := range jobs {
		j.cell.Prefix = j.slot.Latest()
		m, err := install.ReadManifest(j.cell.Prefix)
		if err != nil {
			return report.Cells{}, err
		}
		describe(j.cell, m)
		j.cell.Logs = d.resultsOf(j)
	}
	if err := d.testBuilt(ctx, jobs, tests); err != nil {
		return report.Cells{}, err
	}
	return reportOf(all), nil
}

// describe reports what an install was made from, which the data may no longer say.
func describe(c *result.Cell, m install.Manifest) {
	c.Options, c.Configure, c.Choices, c.Patches = m.Options, m.Configure, m.Choices, []string{}
	for _, p := range m.Patches {
		c.Patches = append(c.Patches, p.Name)
	}
}

func (d *Driver) smokePrefix(ctx context.Context, cells Cells, tests Tests) (report.Cells, error) {
	start := time.Now()
	s, err := d.identify(ctx, cells)
	if err != nil {
		return report.Cells{}, err
	}
	lock, err := d.useHome(ctx)
	if err != nil {
		return report.Cells{}, err
	}
	defer lock.Release()
	s.cell.Logs = filepath.Join(d.Home.Results(), home.WorkName(s.cell.Stack, s.install.Prefix))
	results := fsutil.NewLock(s.cell.Logs)
	if err := results.Take(ctx, func() { d.say("waiting for another run that tests %s", s.install.Prefix) }); err != nil {
		return report.Cells{}, err
	}
	defer results.Release()
	s.cell.Seconds = time.Since(start).Seconds()
	err = d.test(ctx, s.platform, []subject{s.subject}, tests)
	return report.Cells{Schema: result.Schema, Cells: []*result.Cell{s.cell}}, err
}

type identified struct {
	subject
	platform *platform.Platform
}

// identify works out the stack and the platform of any MPI on disk.
func (d *Driver) identify(ctx context.Context, cells Cells) (s identified, err error) {
	prefix, err := filepath.Abs(cells.Prefix)
	if err != nil {
		return s, err
	}
	m, manifestErr := install.ReadManifest(prefix)
	if manifestErr != nil && fsutil.Owned(prefix) {
		return s, usage.Errorf("%s is an install that mpiport did not finish, or cannot read (%w); build it again", prefix, manifestErr)
	}
	recipes, err := d.recipesNamed(cells.Stacks, m.Stack)
	if err != nil {
		return s, err
	}
	if s.install, err = install.Identify(ctx, prefix, recipes); err != nil {
		return s, err
	}
	if s.platform, err = d.platformOf(prefix, cells.Platform, m.Platform); err != nil {
		return s, err
	}
	s.cell = result.NewCell("", s.install.Recipe.Name, s.install.Version.String(), prefix)
	if s.platform != nil {
		// The platform's own modules are for its builds. An install says which it needs, and so may the command line.
		given := cells.Toolchain
		given.Modules = append([]string{}, given.Modules...)
		if s.platform, err = d.equip(ctx, s.platform, given); err != nil {
			return s, err
		}
		t := plan.ToolchainFor(s.platform, d.Host)
		s.cell.Platform, s.install.CC, s.install.FC, s.install.Cross = s.platform.Name, t.CC, t.FC, t.Cross
	}
	if manifestErr == nil {
		describe(s.cell, m)
		s.install.Options = m.Options
	}
	return s, nil
}

// recipesNamed narrows the recipes to those of --stack, or else to the one that a manifest names.
func (d *Driver) recipesNamed(stacks []string, manifestStack string) ([]*recipe.Recipe, error) {
	if len(stacks) == 0 {
		if r, err := d.Catalog.Recipe(manifestStack); err == nil {
			return []*recipe.Recipe{r}, nil
		}
		return d.Catalog.Recipes(), nil
	}
	var recipes []*recipe.Recipe
	for _, stack := range stacks {
		name, _, _ := strings.Cut(stack, "@")
		r, err := d.Catalog.Recipe(name)
		if err != nil {
			return nil, err
		}
		recipes = append(recipes, r)
	}
	return recipes, nil
}

// platformOf is the platform that was named, else the manifest's, else the generic
// one that the install's libraries are for. It is nil on a machine that has none.
func (d *Driver) platformOf(prefix, named, inManifest string) (*platform.Platform, error) {
	machine, known := machineOfInstall(prefix)
	if named != "" {
		p, err := d.platform(named)
		if err == nil && known && !p.ELF().Accepts(machine) {
			err = usage.Errorf("%s is for %s, and platform %s is %s; name another platform, or none", prefix, machine, p.Name, p.ELF())
		}
		return p, err
	}
	if p, err := d.platform(inManifest); err == nil {
		return p, nil
	}
	for _, p := range d.Catalog.Platforms() {
		if p.Generic && (known && p.ELF().Accepts(machine) || !known && p.Arch == d.Host.Arch) {
			return p, nil
		}
	}
	return nil, nil
}

func machineOfInstall(prefix string) (architecture.ELF, bool) {
	libraries, _ := filepath.Glob(filepath.Join(prefix, "lib*", "libmpi*.so*"))
	for _, library := range libraries {
		if f, err := elf.Open(library); err == nil {
			_ = f.Close()
			return architecture.OfFile(f), true
		}
	}
	return architecture.ELF{}, false
}
