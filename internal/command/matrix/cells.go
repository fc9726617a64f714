package matrix

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
)

// Cell is a version of a stack on a platform.
type Cell struct {
	Platform *platform.Platform
	Recipe   *recipe.Recipe
	Version  version.Version
}

// Stack is the cell as --stack names it.
func (c Cell) Stack() string { return c.Recipe.Name + "@" + c.Version.String() }

// Name is PLATFORM/STACK@VERSION.
func (c Cell) Name() string { return c.Platform.Name + "/" + c.Stack() }

// ID is the name, as a file or a job may have it.
func (c Cell) ID() string { return c.Platform.Name + "-" + c.Recipe.Name + "-" + c.Version.String() }

// Filter narrows the matrix. Of its selection, the stacks pick cells, and the options count for each cell that has them.
type Filter struct {
	// Platforms holds names, aliases and globs.
	Platforms []string
	plan.Selection
}

// Matrix is the data, seen through a filter.
type Matrix struct {
	Catalog *catalog.Catalog
	Filter
	// Native is the architecture that the platform name native stands for.
	Native string
}

// Cells lists the cells by platform, stack and version. The list is the same on every machine.
func (m Matrix) Cells() ([]Cell, error) {
	platforms, err := m.platforms()
	if err != nil {
		return nil, err
	}
	var cells []Cell
	for _, p := range platforms {
		cells = append(cells, m.usual(p)...)
	}
	if len(m.Stacks) > 0 {
		if cells, err = m.named(cells, platforms); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(cells, func(a, b Cell) int { return cmp.Or(strings.Compare(a.Platform.Name, b.Platform.Name), byStack(a, b)) })
	cells = slices.CompactFunc(cells, func(a, b Cell) bool { return a.Name() == b.Name() })
	var recipes []*plan.Plan
	for _, c := range cells {
		recipes = append(recipes, &plan.Plan{Recipe: c.Recipe})
	}
	return cells, m.CheckNames(recipes)
}

func byStack(a, b Cell) int {
	return cmp.Or(strings.Compare(a.Recipe.Name, b.Recipe.Name), version.Compare(a.Version, b.Version))
}

func (m Matrix) platforms() ([]*platform.Platform, error) {
	if len(m.Platforms) == 0 {
		return m.Catalog.Platforms(), nil
	}
	var picked []*platform.Platform
	for _, name := range m.Platforms {
		p, unknown := m.Catalog.Platform(strings.TrimSpace(name), m.Native)
		if unknown == nil {
			picked = append(picked, p)
			continue
		}
		matching := slices.DeleteFunc(m.Catalog.Platforms(), func(p *platform.Platform) bool {
			matches, _ := path.Match(strings.ToLower(name), p.Name)
			return !matches
		})
		if len(matching) == 0 {
			return nil, unknown
		}
		picked = append(picked, matching...)
	}
	return picked, nil
}

// usual has, for each of a platform's stacks, the version that it picks and those proven on it.
// The recipe's default is added where it is unsupported, which explains the gap.
func (m Matrix) usual(p *platform.Platform) (cells []Cell) {
	for _, name := range p.DefaultStacks {
		r, err := m.Catalog.Recipe(name)
		if err != nil || r.InstalledOnly() || r.IsLibrary {
			continue
		}
		cells = append(cells, picked(p, r))
		for _, release := range r.Releases {
			if slices.ContainsFunc(release.Proven, func(proof recipe.Proof) bool { return proof.Platform == p.Name }) {
				cells = append(cells, Cell{p, r, release.Version})
			}
		}
		byDefault := Cell{p, r, r.Default}
		if planned, err := (Matrix{Catalog: m.Catalog}).Plan(byDefault, plan.AnyHost(p.Arch)); err == nil && planned.Unsupported != nil {
			cells = append(cells, byDefault)
		}
	}
	return cells
}

func picked(p *platform.Platform, r *recipe.Recipe) Cell {
	if v := p.Stacks[r.Name].Version; !v.IsZero() {
		return Cell{p, r, v}
	}
	return Cell{p, r, r.Default}
}

// named keeps the usual cells of each stack that was named. One that has none is tried on every platform.
func (m Matrix) named(usual []Cell, platforms []*platform.Platform) (cells []Cell, err error) {
	for _, stack := range m.Stacks {
		ref, err := m.Catalog.Stack(stack)
		if err != nil {
			return nil, err
		}
		r := ref.Recipe
		release, err := ref.Release(r.Default)
		if err != nil {
			return nil, err
		}
		matching := slices.DeleteFunc(slices.Clone(usual), func(c Cell) bool {
			return !ref.Matches(c.Recipe.Name, c.Version)
		})
		if cells = append(cells, matching...); len(matching) > 0 {
			continue
		}
		for _, p := range platforms {
			if ref.HasVersion() {
				cells = append(cells, Cell{p, r, release.Version})
			} else {
				cells = append(cells, picked(p, r))
			}
		}
	}
	return cells, nil
}

// SelectionOf is what builds these cells of one platform.
func (m Matrix) SelectionOf(cells ...Cell) plan.Selection {
	var (
		recipes []*recipe.Recipe
		stacks  []string
	)
	for _, c := range cells {
		recipes, stacks = append(recipes, c.Recipe), append(stacks, c.Stack())
	}
	s := m.KnownTo(recipes...)
	s.Stacks = stacks
	return s
}

// Plan resolves a cell as a host would that has measured nothing.
func (m Matrix) Plan(c Cell, host plan.Host) (*plan.Plan, error) {
	plans, err := plan.Resolve(m.Catalog, plan.Request{Selection: m.SelectionOf(c), Platform: c.Platform, Host: host})
	if err != nil {
		return nil, err
	}
	return plans[0], checkKnownFailures(plans[0])
}
