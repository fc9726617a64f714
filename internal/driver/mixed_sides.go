package driver

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/smoke"
)

// side is one half of a mixed job.
type side struct {
	smoke.Side
	platform *platform.Platform
	cell     *result.Cell
	// job and cells, which picks it alone, are set for an install that is mpiport's to build.
	job   *job
	cells Cells
}

func newSide(p *platform.Platform, i install.Install, cell *result.Cell) *side {
	return &side{Side: smoke.Side{Install: i, Platform: p.Name, RunsOn: append([]string{p.Arch}, p.RunsOn...)}, platform: p, cell: cell}
}

// sides returns one for each stack that cells picks.
func (d *Driver) sides(ctx context.Context, cells Cells) ([]*side, error) {
	if cells.Prefix != "" {
		found, err := d.identify(ctx, cells)
		if err != nil {
			return nil, err
		}
		if found.platform == nil {
			return nil, usage.Errorf("no platform fits %s; add one with mpiport platform", cells.Prefix)
		}
		s := newSide(found.platform, found.install, found.cell)
		if _, err := install.ReadManifest(s.Prefix); err == nil {
			s.Patches = s.cell.Patches
		}
		return []*side{s}, nil
	}
	// Such a stack has no option for it either, and "unknown option" would not say what is wrong.
	if len(cells.Stacks) > 0 && !slices.ContainsFunc(cells.Stacks, d.mayMix) {
		cells.With, cells.WithoutPatches = nil, nil
	}
	jobs, err := d.resolve(ctx, cells, On{})
	var sides []*side
	for _, j := range jobs {
		p := j.plan
		s := newSide(p.Platform, installOf(p, "", p.Options), j.cell)
		s.Patches, s.job, s.cells = append([]string{}, p.Values(result.ChoicePatch)...), &j, cells
		s.cells.Stacks = []string{p.Recipe.Name + "@" + p.Release.Version.String()}
		sides = append(sides, s)
	}
	return sides, err
}

func (d *Driver) mayMix(stack string) bool {
	name, _, _ := strings.Cut(stack, "@")
	r, err := d.Catalog.Recipe(name)
	return err != nil || r.Mixed != nil
}

// otherSide is the same stack, version and options on the other platform.
func (d *Driver) otherSide(ctx context.Context, near *side, against Against) (*side, error) {
	cells := Cells{Platform: against.Platform, Selection: near.cells.Selection, Prefix: against.Prefix}
	// A compiler, a sysroot or a module is for one architecture.
	cells.Toolchain = platform.Toolchain{Configure: cells.Toolchain.Configure}
	if against.Prefix != "" {
		cells.Stacks = []string{near.Recipe.Name}
	}
	sides, err := d.sides(ctx, cells)
	if err != nil {
		return nil, err
	}
	far := sides[0]
	if version.Compare(far.Version, near.Version) != 0 {
		return nil, usage.Errorf("--against-prefix %s is %s %s, and the other side is %s; a job's daemons must be of one version",
			against.Prefix, far.Recipe.Name, far.Version, near.Version)
	}
	if far.job != nil && far.Platform == near.Platform {
		return nil, usage.Errorf("--against %s is the platform under test; name another one", against.Platform)
	}
	return far, nil
}

// refuse makes the cell unsupported.
func refuse(c *result.Cell, r result.MixedRefusal) {
	c.Verdict, c.Unsupported = result.Unsupported, &result.Refusal{Why: r.Why, From: r.From}
	c.Findings = []finding.Finding{{
		ID: "unsupported", Severity: finding.Fatal, Evidence: r.From, Cause: r.Why, Confirm: "read " + r.From, Remedy: r.Remedy,
	}}
}

// refusalOf says why the two sides can have no job, if their plans or their recipe rule it out.
func (d *Driver) refusalOf(near, far *side) (*result.MixedRefusal, error) {
	for _, pair := range [][2]*side{{near, far}, {far, near}} {
		s := pair[0]
		if u := s.cell.Unsupported; u != nil && s.Recipe.Mixed != nil {
			return &result.MixedRefusal{Why: u.Why, From: u.From, Remedy: cmp.Or(d.mixingAdvice(), s.cell.Findings[0].Remedy)}, nil
		}
		if refusal, err := s.Refuse(pair[1].Side); refusal != nil || err != nil {
			if refusal != nil && refusal.Remedy == "" {
				refusal.Remedy = cmp.Or(d.mixingAdvice(), "No recipe has a version that can.")
			}
			return refusal, err
		}
	}
	return nil, nil
}

// mixingAdvice names the oldest release that a recipe allows in a mixed job.
func (d *Driver) mixingAdvice() string {
	for _, r := range d.Catalog.Recipes() {
		for _, release := range r.Releases {
			if smoke.RuledOut(install.Install{Recipe: r, Version: release.Version}) != nil {
				continue
			}
			advice := "For a mixed job, use --stack " + r.Name + "@" + release.Version.String()
			if r.Mixed.Option != "" {
				advice += " --with " + r.Mixed.Option
			}
			return advice
		}
	}
	return ""
}

// ensureBuilt builds a side that is missing, or has other patches than its plan. It returns the cell of a build that failed.
func (d *Driver) ensureBuilt(ctx context.Context, s *side) (*result.Cell, error) {
	if s.job == nil {
		return nil, nil
	}
	why := "is not installed"
	if slot, missing := d.installedSlot(*s.job, s.cells.Selection); missing == nil {
		m, err := install.ReadManifest(slot.Latest())
		if err != nil || slices.EqualFunc(m.Patches, s.job.plan.Patches, func(had install.Patch, planned *patch.Patch) bool {
			return had.Name == planned.Name && had.SHA256 == planned.SHA256
		}) {
			s.job.slot = slot
			return nil, err
		}
		why = "was built with other patches"
	}
	d.say("%s %s for %s, so it is built first", s.job.plan.Title(), why, s.Platform)
	built, err := d.Build(ctx, Build{Cells: s.cells, Jobs: runtime.GOMAXPROCS(0), NoSmoke: true})
	// A port check that fails leaves the install, and the job is to show what comes of it.
	if err != nil || built.Cells[0].Error == "" {
		return nil, err
	}
	return built.Cells[0], nil
}

// settle points a side at its install as that is now, with its slot locked.
func (s *side) settle() error {
	if s.job == nil {
		return nil
	}
	s.Prefix = s.job.slot.Latest()
	m, err := install.ReadManifest(s.Prefix)
	describe(s.cell, m)
	s.cell.Prefix, s.Patches = s.Prefix, s.cell.Patches
	return err
}
