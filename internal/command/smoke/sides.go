package smoke

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/session"
)

// side is one half of a mixed job.
type side struct {
	*pipeline.Cell
	// query picks it alone, if it is mpiport's to build.
	query pipeline.Query
}

// forTests has no patches for an install whose patches nobody knows.
func (s *side) forTests() session.Side {
	tested := session.Side{Install: s.Install, Platform: s.Platform.Name, RunsOn: append([]string{s.Platform.Arch}, s.Platform.RunsOn...)}
	if m, err := install.ReadManifest(s.Install.Prefix); s.Install.Prefix != "" && err == nil {
		tested.Patches = m.PatchNames()
	} else if s.Plan != nil {
		tested.Patches = append([]string{}, s.Plan.Values(result.ChoicePatch)...)
	}
	return tested
}

// sidesOf returns one for each stack that the query picks.
func sidesOf(ctx context.Context, w *workspace.Workspace, q pipeline.Query) (sides []*side, err error) {
	if q.Prefix != "" {
		found, err := pipeline.Identify(ctx, w, q)
		if err == nil && found.Platform == nil {
			err = usage.Errorf("no platform fits %s; add one with mpiport platform", q.Prefix)
		}
		return []*side{{Cell: found}}, err
	}
	stacks, err := w.Catalog.Stacks(q.Stacks)
	if err != nil {
		return nil, err
	}
	// A stack that cannot mix has no option for it either, and "unknown option" would not say what is wrong.
	if len(stacks) > 0 && !slices.ContainsFunc(stacks, func(s catalog.StackRef) bool { return s.Recipe.Mixed != nil }) {
		q.With, q.WithoutPatches = nil, nil
	}
	cells, err := pipeline.PlanHere(ctx, w, q)
	for _, c := range cells {
		q.Stacks = []string{c.Install.Recipe.Name + "@" + c.Install.Version.String()}
		sides = append(sides, &side{c, q})
	}
	return sides, err
}

// farSide is the same stack, version and options on the other platform.
func farSide(ctx context.Context, w *workspace.Workspace, near *side, against otherSide) (*side, error) {
	q := pipeline.Query{Platform: against.Platform, Selection: near.query.Selection, Prefix: against.Prefix}
	// A compiler, a sysroot or a module is for one architecture.
	q.Toolchain = platform.Toolchain{Configure: q.Toolchain.Configure}
	if against.Prefix != "" {
		q.Stacks = []string{near.Install.Recipe.Name}
	}
	sides, err := sidesOf(ctx, w, q)
	if err != nil {
		return nil, err
	}
	far := sides[0]
	if version.Compare(far.Install.Version, near.Install.Version) != 0 {
		return nil, usage.Errorf("--against-prefix %s is %s %s, and the other side is %s; a job's daemons must be of one version",
			against.Prefix, far.Install.Recipe.Name, far.Install.Version, near.Install.Version)
	}
	if far.Plan != nil && far.Platform.Name == near.Platform.Name {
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
func refusalOf(w *workspace.Workspace, near, far *side) (*result.MixedRefusal, error) {
	for _, pair := range [][2]*side{{near, far}, {far, near}} {
		s := pair[0]
		if s.Unsupported() && s.Install.Recipe.Mixed != nil {
			u := s.Plan.Unsupported
			return &result.MixedRefusal{Why: u.Why, From: u.From, Remedy: cmp.Or(mixingAdvice(w), s.Report().Findings[0].Remedy)}, nil
		}
		if refusal, err := s.forTests().Refuse(pair[1].forTests()); refusal != nil || err != nil {
			if refusal != nil && refusal.Remedy == "" {
				refusal.Remedy = cmp.Or(mixingAdvice(w), "No recipe has a version that can.")
			}
			return refusal, err
		}
	}
	return nil, nil
}

// mixingAdvice names the oldest release that a recipe allows in a mixed job.
func mixingAdvice(w *workspace.Workspace) string {
	for _, r := range w.Catalog.Recipes() {
		for _, release := range r.Releases {
			if session.RuledOut(install.Install{Recipe: r, Version: release.Version}) != nil {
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
func (s *side) ensureBuilt(ctx context.Context, w *workspace.Workspace) (*result.Cell, error) {
	if s.Plan == nil {
		return nil, nil
	}
	why := "is not installed"
	if slot, missing := pipeline.FindSlot(w, s.Cell, s.query.Selection); missing == nil {
		m, err := install.ReadManifest(slot.Latest())
		if err != nil || slices.EqualFunc(m.Patches, s.Plan.Patches, func(had install.Patch, planned *patch.Patch) bool {
			return had.Name == planned.Name && had.SHA256 == planned.SHA256
		}) {
			s.Slot = slot
			return nil, err
		}
		why = "was built with other patches"
	}
	w.Say("%s %s for %s, so it is built first", s.Title(), why, s.Platform.Name)
	built, err := pipeline.Build(ctx, w, pipeline.BuildRequest{Query: s.query, Jobs: runtime.GOMAXPROCS(0), NoSmoke: true})
	// A port check that fails leaves the install, and the job is to show what comes of it.
	if err != nil || built.Cells[0].Error == "" {
		return nil, err
	}
	return built.Cells[0], nil
}

// useInstalls locks the sides that are ours, and points each at its install as that is now.
func useInstalls(ctx context.Context, w *workspace.Workspace, sides [2]*side) (release func(), err error) {
	ours := slices.DeleteFunc(sides[:], func(s *side) bool { return s.Plan == nil })
	var slots []install.Slot
	for _, s := range ours {
		slots = append(slots, s.Slot)
	}
	if release, err = w.LockSlots(ctx, slots...); err != nil {
		return nil, err
	}
	for _, s := range ours {
		if err := s.Use(ctx, w, s.Slot.Latest()); err != nil {
			release()
			return nil, err
		}
		if err := pipeline.CheckPort(ctx, w, s.Cell); err != nil {
			w.Say("the wire structures of %s could not be measured: %v", s.Install.Prefix, err)
		}
	}
	return release, nil
}
