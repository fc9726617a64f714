package driver

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/build/doctor"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds/qemuuser"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Checkup is the report of doctor.
type Checkup struct {
	Schema int `json:"schema"`
	doctor.Report
	// NoBinfmt lists the platforms whose programs qemu-user cannot start for want of a binfmt handler.
	NoBinfmt []string `json:"no_binfmt"`
}

// WriteText prints the checkup for a person.
func (c Checkup) WriteText(w io.Writer) error {
	if err := c.Report.WriteText(w); err != nil {
		return err
	}
	for _, name := range c.NoBinfmt {
		fmt.Fprintf(w, "--on qemu-user has no binfmt handler for %s; mpiport doctor --install %[1]s registers one\n", name)
	}
	return nil
}

// Doctor checks what the platforms need, by default all of them, and may install what is missing.
func (d *Driver) Doctor(ctx context.Context, names []string, selection plan.Selection, install bool) (Checkup, error) {
	plans, err := d.plansOf(names, selection)
	if err != nil {
		return Checkup{}, err
	}
	check := func() (r doctor.Report) {
		for _, p := range plans {
			r.Merge(doctor.Check(ctx, p.Needs, p.Toolchain.CC, p.Toolchain.Loaded.Over(nil)))
		}
		return r
	}
	if install {
		if err := doctor.Install(ctx, check(), d.Progress); err != nil {
			return Checkup{}, err
		}
	}
	checkup := Checkup{Schema: result.Schema, Report: check(), NoBinfmt: []string{}}
	var seen []*platform.Platform
	for _, p := range plans {
		if slices.Contains(seen, p.Platform) {
			continue
		}
		seen = append(seen, p.Platform)
		target := d.target(ctx, p.Platform)
		if target.Emulator.Arch == "" || node.RunsHere(target) == nil || qemuuser.BinfmtReady(target) {
			continue
		}
		if install {
			err := qemuuser.RegisterBinfmt(ctx, target)
			if err == nil {
				continue
			}
			// Not fatal: the virtual node needs no handler.
			d.say("no binfmt handler for %s: %v", p.Platform.Name, err)
		}
		checkup.NoBinfmt = append(checkup.NoBinfmt, p.Platform.Name)
	}
	return checkup, ctx.Err()
}

// plansOf plans the named platforms, or all.
func (d *Driver) plansOf(names []string, selection plan.Selection) ([]*plan.Plan, error) {
	var platforms []*platform.Platform
	for _, name := range names {
		p, err := d.platform(name)
		if err != nil {
			return nil, err
		}
		platforms = append(platforms, p)
	}
	if len(names) == 0 {
		platforms = slices.DeleteFunc(d.Catalog.Platforms(), func(p *platform.Platform) bool { return len(p.DefaultStacks) == 0 })
	}
	var all []*plan.Plan
	for _, p := range platforms {
		p, err := p.Overridden(selection.Toolchain, d.Host.WorkDir)
		if err != nil {
			return nil, err
		}
		plans, err := plan.Resolve(d.Catalog, plan.Request{Selection: selection, Platform: p, Host: d.Host})
		if err != nil {
			return nil, err
		}
		all = append(all, plans...)
	}
	return all, nil
}

func (d *Driver) checkNeeds(ctx context.Context, p *plan.Plan) error {
	required := slices.DeleteFunc(slices.Clone(p.Needs), func(need recipe.Need) bool { return need.Optional })
	found := doctor.Check(ctx, required, p.Toolchain.CC, p.Toolchain.Loaded.Over(nil))
	if found.OK() {
		return nil
	}
	var details strings.Builder
	for _, need := range slices.DeleteFunc(found.Needs, func(need doctor.Result) bool { return need.OK }) {
		fmt.Fprintf(&details, "\n  %s: %s", strings.Join(need.Missing, ", "), need.Why)
	}
	fix := fmt.Sprintf("mpiport doctor %s --stack %s@%s", p.Platform.Name, p.Recipe.Name, p.Release.Version)
	for _, option := range p.Values(result.ChoiceOption) {
		fix += " --with " + option
	}
	return fmt.Errorf("this machine lacks:%s\n  %s names the packages, and with --install installs them", details.String(), fix)
}
