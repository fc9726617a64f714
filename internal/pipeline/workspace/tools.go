package workspace

import (
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build/tools"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/plan"
)

// Tools is where programs are installed without root.
func (w *Workspace) Tools() tools.Dir { return tools.Dir(w.Home.Tools()) }

// Refreshed is a copy of the workspace that knows of the tools installed since it was opened.
func (w *Workspace) Refreshed() *Workspace {
	fresh := *w
	fresh.Host = withTools(w.Host, w.Tools())
	return &fresh
}

func withTools(host plan.Host, dir tools.Dir) plan.Host {
	host.HomeCompilers = dir.CompilerPrefix
	if fsutil.Exists(dir.Bin()) {
		host.ToolsBin = dir.Bin()
		host.Has = host.WithTools(nil).Over(nil).Has
	}
	return host
}

func (w *Workspace) emulatorOf(p *platform.Platform) node.Emulator {
	return node.Emulator{
		Arch: p.QEMU, CPU: p.CPU, PageSize: p.PageSize(),
		User: p.Toolchain.Emulator, System: p.Toolchain.SystemEmulator, ToolsBin: w.Host.ToolsBin,
	}
}
