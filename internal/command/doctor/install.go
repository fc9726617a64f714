package doctor

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/doctor"
	"github.com/mpiport/mpiport/internal/build/tools"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds/vm"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// install starts with the system's packages where it has root, and else with the home. The other gets what a build still lacks.
func install(ctx context.Context, w *workspace.Workspace, req Request, root bool) error {
	inSystem := func(r doctor.Report) error { return doctor.Install(ctx, r, w.Progress) }
	inHome := func(r doctor.Report) error { return installInHome(ctx, w, r) }
	first, second := inHome, inSystem
	if root {
		first, second = inSystem, inHome
	}
	c, err := check(ctx, w, req)
	if err != nil {
		return err
	}
	failure := first(c.Report)
	if req.User || usage.Is(failure) || ctx.Err() != nil {
		return failure
	}
	if c, err = check(ctx, w.Refreshed(), req); err != nil || c.OK() {
		return err
	}
	failure = errors.Join(failure, second(c.Required()))
	if c, err = check(ctx, w.Refreshed(), req); err != nil || c.OK() {
		return err
	}
	return failure
}

func installInHome(ctx context.Context, w *workspace.Workspace, r doctor.Report) error {
	if !r.FitsHome() {
		return nil
	}
	if err := home.CheckPath(w.Home.Root, "MPIPORT_HOME"); err != nil {
		return err
	}
	fetcher, err := w.Fetcher()
	if err != nil {
		return err
	}
	lock, err := w.UseHome(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	here, _ := architecture.Find(w.Host.Arch)
	in := tools.Installer{Dir: w.Tools(), Cache: filepath.Join(w.Home.Cache(), "tools"), Fetcher: fetcher, Progress: w.Progress}
	return doctor.InstallInHome(ctx, r, in, here.Debian)
}

// fetchGuest gets the virtual machine's kernel now, as the first test may run where there is no network.
func fetchGuest(ctx context.Context, w *workspace.Workspace, p *platform.Platform, t node.Target) {
	if _, missing := t.Emulator.Find(p.Toolchain.Loaded.Over(nil), t.Emulator.SystemName()); missing != nil || t.VM.Machine == "" || node.RunsHere(t) == nil {
		return
	}
	lock, err := w.UseHome(ctx)
	if err == nil {
		defer lock.Release()
		err = vm.Fetch(ctx, node.Options{Target: t, CacheDir: w.Home.Cache(), Progress: w.Progress})
	}
	if err != nil && ctx.Err() == nil {
		w.Say("Optional: %s has no virtual machine yet: %v", p.Name, err)
	}
}
