package workspace

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/plan"
)

// Platform finds a platform by its name or an alias.
func (w *Workspace) Platform(name string) (*platform.Platform, error) {
	return w.Catalog.Platform(name, w.Host.Arch)
}

// WithToolchain is the platform with the command line's toolchain, and with what its modules set.
func (w *Workspace) WithToolchain(ctx context.Context, p *platform.Platform, override platform.Toolchain) (*platform.Platform, error) {
	chosen, err := p.Overridden(override, w.Host.WorkDir)
	if err != nil {
		return nil, err
	}
	settings, err := modules.Load(ctx, chosen.Toolchain.Modules)
	if at := p.Toolchain.Pos.Key("modules"); err != nil && override.Modules == nil && ctx.Err() == nil {
		return nil, at.Errorf("%w", err)
	}
	chosen.Toolchain.UseModules(settings)
	return chosen, err
}

// HostFor is this machine with the programs of a platform's modules.
func (w *Workspace) HostFor(p *platform.Platform) plan.Host {
	host := w.Host
	if loaded := p.Toolchain.Loaded; len(loaded) > 0 {
		host.Has = host.WithTools(loaded).Over(nil).Has
	}
	return host
}

// Target describes a platform's programs to a node. No platform means this machine's.
func (w *Workspace) Target(ctx context.Context, p *platform.Platform) node.Target {
	if p == nil {
		return node.Target{}
	}
	return node.Target{
		Arch: p.Arch, Libc: p.Libc(), RunsOn: p.RunsOn, Loader: p.Loader,
		Sysroot:  toolchain.Sysroot(ctx, plan.ToolchainFor(p, w.HostFor(p)), p.Loader),
		Emulator: w.emulatorOf(p),
		VM:       p.VM,
	}
}

// RunsHere reports whether this machine runs a platform's programs natively.
func (w *Workspace) RunsHere(ctx context.Context, p *platform.Platform) bool {
	return node.RunsHere(w.Target(ctx, p)) == nil
}

// PlansOf plans the named platforms, or all that have default stacks. It loads no module and asks no node.
func (w *Workspace) PlansOf(names []string, selection plan.Selection) ([]*plan.Plan, error) {
	return w.plansOf(names, selection, func(p *platform.Platform) (*platform.Platform, error) {
		return p.Overridden(selection.Toolchain, w.Host.WorkDir)
	})
}

// PlansWithModules is PlansOf with the programs of each platform's modules. Modules that do not load are told of and left out.
func (w *Workspace) PlansWithModules(ctx context.Context, names []string, selection plan.Selection) ([]*plan.Plan, error) {
	return w.plansOf(names, selection, func(p *platform.Platform) (*platform.Platform, error) {
		loaded, whyNot := w.WithToolchain(ctx, p, selection.Toolchain)
		if whyNot == nil || ctx.Err() != nil {
			return loaded, whyNot
		}
		bare, err := p.Overridden(selection.Toolchain, w.Host.WorkDir)
		if err == nil {
			w.Say("%s is checked without its modules: %v", p.Name, whyNot)
		}
		return bare, err
	})
}

func (w *Workspace) plansOf(names []string, selection plan.Selection, prepare func(*platform.Platform) (*platform.Platform, error)) ([]*plan.Plan, error) {
	var platforms []*platform.Platform
	for _, name := range names {
		p, err := w.Platform(name)
		if err != nil {
			return nil, err
		}
		platforms = append(platforms, p)
	}
	if len(names) == 0 {
		platforms = slices.DeleteFunc(w.Catalog.Platforms(), func(p *platform.Platform) bool { return len(p.DefaultStacks) == 0 })
	}
	var all []*plan.Plan
	for _, p := range platforms {
		p, err := prepare(p)
		if err != nil {
			return nil, err
		}
		plans, err := plan.Resolve(w.Catalog, plan.Request{Selection: selection, Platform: p, Host: w.HostFor(p)})
		if err != nil {
			return nil, err
		}
		all = append(all, plans...)
	}
	return all, nil
}
