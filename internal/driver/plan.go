package driver

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// Cells picks cells, as the flags of plan, build and smoke do.
type Cells struct {
	Platform string
	plan.Selection
	FactsFile string
	// Prefix replaces the install's directory under the home.
	Prefix string
}

// Plan resolves cells. A real node in on is probed for the target's facts.
func (d *Driver) Plan(ctx context.Context, cells Cells, on On) (report.Cells, error) {
	jobs, err := d.resolve(ctx, cells, on)
	for _, j := range jobs {
		d.sayNotices(j.plan, j.plan.Faults...)
	}
	return reportOf(jobs), err
}

func (d *Driver) sayNotices(p *plan.Plan, more ...string) {
	for _, notice := range slices.Concat(p.Notices, more) {
		d.say("%s: %s", p.Title(), notice)
	}
}

// job is a cell on its way through the flow.
type job struct {
	plan   *plan.Plan
	slot   install.Slot
	cell   *result.Cell
	checks *[]result.CheckRecord
}

func reportOf(jobs []job) report.Cells {
	r := report.Cells{Schema: result.Schema, Cells: []*result.Cell{}}
	for _, j := range jobs {
		r.Cells = append(r.Cells, j.cell)
	}
	return r
}

func (d *Driver) resolve(ctx context.Context, cells Cells, on On) ([]job, error) {
	p, err := d.platform(cells.Platform)
	if err != nil {
		return nil, err
	}
	if err := on.check(); err != nil {
		return nil, err
	}
	if p, err = d.equip(ctx, p, cells.Toolchain); err != nil {
		return nil, err
	}
	// Once without facts, so that a wrong name is refused before any node is waited for.
	request := plan.Request{Selection: cells.Selection, Platform: p, Host: d.Host}
	request.WithoutPatches = nil
	plans, err := plan.Resolve(d.Catalog, request)
	if err != nil {
		return nil, err
	}
	if cells.Prefix != "" && len(plans) > 1 {
		return nil, usage.Errorf("--prefix holds one install, and %d stacks were chosen; name one with --stack", len(plans))
	}
	request.Selection = cells.Selection
	if request.Facts, request.FactsOrigin, err = d.targetFacts(ctx, p, cells.FactsFile, on); err != nil {
		return nil, err
	}
	if plans, err = plan.Resolve(d.Catalog, request); err != nil {
		return nil, err
	}
	jobs := make([]job, len(plans))
	for i, p := range plans {
		d.inspect(ctx, p)
		slot, err := d.slot(p, cells.Prefix)
		if err != nil {
			return nil, err
		}
		jobs[i] = job{p, slot, p.Cell(slot.Prefix), new([]result.CheckRecord)}
	}
	return jobs, nil
}

func (d *Driver) slot(p *plan.Plan, prefix string) (install.Slot, error) {
	if prefix == "" {
		return install.Slot{Prefix: filepath.Join(d.Home.Installs(), p.Platform.Name, p.Name())}, nil
	}
	prefix, err := filepath.Abs(prefix)
	// Publishing renames the prefix, which must not turn a user's link into a directory.
	return install.Slot{Prefix: home.Physical(prefix)}, err
}

// targetFacts are what configure's flags follow. An emulator's count only from a file.
func (d *Driver) targetFacts(ctx context.Context, p *platform.Platform, file string, on On) (facts.Flat, string, error) {
	var (
		measured facts.Report
		origin   string
		err      error
	)
	switch {
	case file != "":
		measured, err = readFacts(file)
		origin = "from " + file
	case on.namesRealNode():
		measured, err = d.probe(ctx, p, on, 0)
		origin = "measured on " + on.Spec
	default:
		return nil, "", nil
	}
	if err != nil {
		return nil, "", err
	}
	shared, err := d.sharedFacts(measured, origin)
	if err != nil {
		return nil, "", err
	}
	return shared, origin, checkArch(p, shared, origin)
}

func checkArch(p *platform.Platform, measured facts.Flat, origin string) error {
	if arch := measured["arch"]; len(arch) > 0 && arch[0] != p.Arch && !slices.Contains(p.RunsOn, arch[0]) {
		return usage.Errorf("the facts %s are of a machine that is %s, and platform %s is %s; name a platform of that architecture", origin, arch[0], p.Name, p.Arch)
	}
	return nil
}

func readFacts(file string) (facts.Report, error) {
	measured, err := facts.Read(file)
	if err != nil {
		return measured, usage.Errorf("%w", err)
	}
	return measured, nil
}

// sharedFacts keeps what holds on every node that answered, as one build must serve them all.
func (d *Driver) sharedFacts(measured facts.Report, origin string) (facts.Flat, error) {
	var shared facts.Flat
	for _, n := range measured.Nodes {
		if n.Error != "" {
			d.say("%s gave no facts: %s", n.Name, n.Error)
			continue
		}
		own := n.Facts.Flat()
		if shared == nil {
			shared = own
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(shared)) {
			shared[name] = slices.DeleteFunc(shared[name], func(value string) bool { return !slices.Contains(own[name], value) })
			if len(shared[name]) > 0 {
				continue
			}
			if name == "arch" {
				return nil, usage.Errorf("the facts %s are of more than one architecture; give those of one kind of node", origin)
			}
			d.say("%s differs from the other nodes in %s, so that fact is left out", n.Name, name)
			delete(shared, name)
		}
	}
	if shared == nil {
		return nil, usage.Errorf("the facts %s hold no node that answered; probe one that is up", origin)
	}
	return shared, nil
}
