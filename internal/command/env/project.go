package env

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/userenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds/qemuuser"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
)

// machine is the part of a project that takes no compiler to know.
func (r Report) machine() userenv.Project {
	project := userenv.Project{Settings: r.Settings, Version: r.install.Version.String(), Cross: r.install.Cross}
	if r.platform != nil {
		project.Arch, project.ELF = r.platform.Arch, r.platform.ELF()
	}
	if parts, err := r.install.Locate(); err == nil && parts.Arch.Machine != "" {
		project.ELF = parts.Arch
	}
	return project
}

// project adds the compilers, and the commands that run a program on the node that on names.
func (r Report) project(ctx context.Context, w *workspace.Workspace, on nodespec.Spec) (userenv.Project, error) {
	project, i := r.machine(), r.install
	parts, err := i.Locate()
	if err != nil {
		return project, err
	}
	if r.platform == nil {
		return project, usage.Errorf("no platform is known for %s; name one", i.Prefix)
	}
	p := r.asBuilt()
	host := w.HostFor(p)
	t := plan.ToolchainFor(p, host)
	env := t.Loaded.Over(nil)
	for _, compiler := range [][2]string{{userenv.C, t.CC}, {userenv.CXX, t.CXX}, {userenv.Fortran, t.FC}} {
		words := strings.Fields(compiler[1])
		if words[0], err = env.LookPath(words[0]); err == nil {
			project.Languages = append(project.Languages, r.Language(ctx, i, parts, compiler[0], words))
		} else if compiler[0] == userenv.C {
			return project, usage.Errorf("the compiler %s is not installed; see mpiport doctor %s, or name one with --cc", t.CC, p.Name)
		}
	}
	if project.Languages[0].Link == nil {
		return project, usage.Errorf("%s has no MPI to compile against", i.Prefix)
	}
	target := w.Target(ctx, p)
	project.CFlags, project.Sysroot = plan.PlatformCFlags(p, host), target.Sysroot
	if t.Cross {
		project.Binutils, project.RuntimeDir = toolchain.BinutilsOf(t, env), toolchain.RuntimeDir(ctx, t.CC, env)
	}
	variables := append([]string{"/usr/bin/env"}, r.Environment()...)
	if local := on.Kind == nodespec.Default || on.Kind == nodespec.Local; local && node.RunsHere(target) == nil {
		if parts.Launcher != "" {
			project.Launcher = slices.Concat(variables, []string{filepath.Join(i.Prefix, parts.Launcher)})
		}
		return project, nil
	}
	// Unlike a guest, user-mode emulation starts at once and sees the tests' files.
	if on.Kind == nodespec.Default && qemuuser.BinfmtReady(target) {
		on = nodespec.MustParse(string(nodespec.QEMUUser))
	}
	if project.Launcher, err = launcherThroughRun(w, p, i, on); err != nil {
		return project, err
	}
	project.Emulator = append(slices.Clone(project.Launcher), "-n", "1")
	if emulator, missing := target.Emulator.Find(env, target.Emulator.UserNames()...); missing == nil && (on.Kind == nodespec.Default || on.Kind == nodespec.QEMUUser) {
		project.Emulator = slices.Concat(variables, singletonEnv(i, parts), target.EmulatorEnv(), []string{emulator})
	}
	return project, nil
}

func singletonEnv(i install.Install, parts install.Parts) process.Env {
	env := process.Env{}
	for _, choice := range i.JobOn(parts, recipe.OneHost, nil).Choose(i.Recipe.Singleton) {
		env = env.With(choice.Env)
	}
	return env
}

// asBuilt is the platform with the modules and the compilers that made the install, unless the user named others or those are gone.
func (r Report) asBuilt() *platform.Platform {
	p, built := *r.platform, r.manifest.Compiler
	t := &p.Toolchain
	if len(r.install.Modules) > 0 {
		t.Loaded = r.install.Modules
	}
	if len(t.Given) == 0 && built.CC != "" && toolchain.Locate(built.CC, t.Loaded.Over(nil)) != "" {
		// They carry the sysroot among their arguments.
		t.CC, t.CXX, t.FC, t.Sysroot = built.CC, built.CXX, cmp.Or(built.FC, t.FC), ""
	}
	return &p
}

// launcherThroughRun is a command that takes -n N and a program, as mpiexec does, and has this mpiport run them on a node.
func launcherThroughRun(w *workspace.Workspace, p *platform.Platform, i install.Install, on nodespec.Spec) ([]string, error) {
	self, err := os.Executable()
	command := []string{"/usr/bin/env", "MPIPORT_HOME=" + w.Home.Root, self, "run", p.Name, "--prefix=" + i.Prefix}
	for _, site := range w.Catalog.Dirs() {
		if dir, err := filepath.Abs(site); err == nil && site != w.Checkout {
			command = append(command, "--site="+dir)
		}
	}
	for _, flag := range [][2]string{{"on", on.Name()}, {"cc", p.Toolchain.CC}, {"sysroot", p.Toolchain.Sysroot}, {"emulator", p.Toolchain.Emulator}} {
		if flag[1] != "" {
			command = append(command, "--"+flag[0]+"="+flag[1])
		}
	}
	return []string{"/bin/sh", "-c", `ranks=1; case $1 in -n | -np) ranks=$2; shift 2 ;; esac; exec ` + shellescape.QuoteCommand(command) + ` -n "$ranks" -- "$@"`, "mpiexec"}, err
}
