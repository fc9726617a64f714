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
	"github.com/mpiport/mpiport/internal/verify/barriers"
)

// Checkup is the report of doctor.
type Checkup struct {
	Schema int `json:"schema"`
	doctor.Report
	// NoBinfmt lists the platforms whose programs qemu-user cannot start for want of a binfmt handler.
	NoBinfmt []string `json:"no_binfmt"`

	platforms []*platform.Platform
}

// WriteText prints the checkup for a person.
func (c Checkup) WriteText(w io.Writer) error {
	if err := c.Report.WriteText(w); err != nil {
		return err
	}
	for _, name := range c.NoBinfmt {
		fmt.Fprintf(w, "--on qemu-user has no binfmt handler for %s; as root, mpiport doctor --install %[1]s registers one\n", name)
	}
	return nil
}

// Request names what doctor looks at: some platforms, or by default all.
type Request struct {
	Platforms []string
	plan.Selection
	// Install installs what is missing. User keeps that within the home.
	Install, User bool
}

// Run checks what the platforms need, and may install what is missing.
func Run(ctx context.Context, w *workspace.Workspace, req Request) (Checkup, error) {
	root := req.Install && !req.User && doctor.HasRoot(ctx)
	if req.Install {
		if err := install(ctx, w, req, root); err != nil {
			return Checkup{}, err
		}
		w = w.Refreshed()
	}
	c, err := check(ctx, w, req)
	if err != nil {
		return c, err
	}
	for _, p := range c.platforms {
		target := w.Target(ctx, p)
		if req.Install && !root {
			fetchGuest(ctx, w, p, target)
		}
		if target.Emulator.Arch == "" || node.RunsHere(target) == nil || !qemuuser.Installed(target) || qemuuser.BinfmtReady(target) {
			continue
		}
		if root {
			err := qemuuser.RegisterBinfmt(ctx, target)
			if err == nil {
				continue
			}
			// Not fatal: the virtual node needs no handler.
			w.Say("no binfmt handler for %s: %v", p.Name, err)
		}
		c.NoBinfmt = append(c.NoBinfmt, p.Name)
	}
	return c, ctx.Err()
}

func check(ctx context.Context, w *workspace.Workspace, req Request) (Checkup, error) {
	plans, err := w.PlansWithModules(ctx, req.Platforms, req.Selection)
	c := Checkup{Schema: result.Schema, NoBinfmt: []string{}}
	for _, p := range plans {
		needs := doctor.NeedsOf(p)
		if barriers.Knows(p.Platform.Arch) {
			needs = doctor.WithTracer(needs, p)
		}
		c.Merge(doctor.CheckNeeds(ctx, needs, p.Toolchain.CC, p.Toolchain.Loaded.Over(nil)))
		if !slices.Contains(c.platforms, p.Platform) {
			c.platforms = append(c.platforms, p.Platform)
		}
	}
	return c, err
}
