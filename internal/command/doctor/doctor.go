package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mpiport/mpiport/internal/build/doctor"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds/qemuuser"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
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

// Run checks what the platforms need, by default all of them, and may install what is missing.
func Run(ctx context.Context, w *workspace.Workspace, names []string, selection plan.Selection, install bool) (Checkup, error) {
	plans, err := w.PlansOf(names, selection)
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
		if err := doctor.Install(ctx, check(), w.Progress); err != nil {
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
		target := w.Target(ctx, p.Platform)
		if target.Emulator.Arch == "" || node.RunsHere(target) == nil || qemuuser.BinfmtReady(target) {
			continue
		}
		if install {
			err := qemuuser.RegisterBinfmt(ctx, target)
			if err == nil {
				continue
			}
			// Not fatal: the virtual node needs no handler.
			w.Say("no binfmt handler for %s: %v", p.Platform.Name, err)
		}
		checkup.NoBinfmt = append(checkup.NoBinfmt, p.Platform.Name)
	}
	return checkup, ctx.Err()
}
