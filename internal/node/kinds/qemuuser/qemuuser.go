// Package qemuuser is the node that runs another architecture's programs here, under QEMU's user-mode emulation.
package qemuuser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/kinds/local"
)

// Open uses the kernel's binfmt_misc handler for the target, or else a private one.
func Open(ctx context.Context, spec nodespec.Spec, o node.Options) (node.Backend, error) {
	t := o.Target
	if t.Arch == "" || t.Arch == architecture.OfThisMachine() {
		return node.Backend{}, usage.Errorf("--on qemu-user is for another architecture's programs, and these are this machine's own; use --on local")
	}
	if err := o.CheckOneHost(spec.Kind); err != nil {
		return node.Backend{}, err
	}
	handler, err := handlerFor(t)
	if err != nil {
		return node.Backend{}, err
	}
	handler.env = o.Env
	cmd := agent.Self(agent.Argument)
	// The host's handler has an emulator of its own.
	if t.Emulator.User != "" || !handler.onHost(ctx) {
		if cmd, err = handler.privateAgent(); err != nil {
			return node.Backend{}, err
		}
	}
	cmd.Env = append(os.Environ(), t.EmulatorEnv()...)
	b, err := local.Start(ctx, spec, cmd, o)
	if err != nil && ctx.Err() == nil && t.Emulator.User != "" {
		return node.Backend{}, fmt.Errorf("the emulator %s needs a handler of its own, and so Linux 6.7 and user namespaces (%w); "+
			"use --on vm, or register it with the kernel and take it out of the platform", t.Emulator.User, err)
	}
	if err != nil && ctx.Err() == nil {
		return node.Backend{}, fmt.Errorf("the kernel has no handler for %s programs, and a private one needs Linux 6.7 and user namespaces (%w); "+
			"as root, mpiport doctor --install registers one, and --on vm needs none", t.Arch, err)
	}
	b.Emulated = true
	if t.Sysroot != "" && fsutil.Exists(t.Loader) {
		b.Prepare = sysrootFirst(filepath.Dir(loaderFile(t)))
	}
	return b, err
}

func loaderFile(t node.Target) string {
	path := filepath.Join(t.Sysroot, t.Loader)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// sysrootFirst is for a host with a C library of its own for the target. The sysroot's
// loader would find that through the host's ld.so.cache, and the two need not match.
func sysrootFirst(libraries string) func(node.Job) node.Job {
	const variable = "LD_LIBRARY_PATH"
	return func(job node.Job) node.Job {
		theirs := process.Env(slices.Concat(os.Environ(), job.Env)).Get(variable)
		job.Env = append(slices.Clip(job.Env), variable+"="+strings.TrimPrefix(theirs+":"+libraries, ":"))
		return job
	}
}
