package vm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// Open boots a guest and starts its agent.
func Open(ctx context.Context, spec nodespec.Spec, o node.Options) (node.Backend, error) {
	config, err := newConfig(ctx, spec.VM, o)
	if err != nil {
		return node.Backend{}, err
	}
	g, err := boot(ctx, config)
	if err != nil {
		return node.Backend{}, err
	}
	return g.backend(ctx, spec.Name())
}

// Fetch caches what a guest takes from Debian, so that it boots later without a network.
func Fetch(ctx context.Context, o node.Options) (err error) {
	own := o.Target.VM
	config := Config{DebianArch: own.DebianArch, KernelPackage: own.KernelPackage, CacheDir: filepath.Join(o.CacheDir, "vm"), Progress: o.Progress}
	if own.Kernel == "" {
		_, err = debianKernel(ctx, config)
	}
	if err == nil && own.Sysroot == "" {
		_, err = debianSystem(ctx, config)
	}
	return err
}

// backend closes the guest if its agent does not start.
func (g *guest) backend(ctx context.Context, name string) (node.Backend, error) {
	var client *agent.Client
	port, err := g.serve(ctx, probePath, agent.Argument)
	if err == nil {
		client, err = agent.Connect(ctx, port)
	}
	if err != nil {
		return node.Backend{}, errors.Join(g.explain(fmt.Errorf("cannot start the guest's agent: %w", err)), g.close())
	}
	return node.Backend{
		Name: name, Emulated: true, Hosts: []string{hostname}, Agent: client,
		Share: g.provide, Lost: func(context.Context) error { return g.check() }, Release: g.close,
	}, nil
}

func newConfig(ctx context.Context, settings nodespec.VMSettings, o node.Options) (Config, error) {
	if err := o.CheckOneHost(nodespec.VM); err != nil {
		return Config{}, err
	}
	t := o.Target
	if t.VM.Machine == "" || t.VM.Console == "" || t.Emulator.Arch == "" {
		return Config{}, errors.New("the platform has no virtual machine: its file needs qemu, and machine and console under [vm]")
	}
	if o.CacheDir == "" {
		return Config{}, errors.New("a virtual machine needs a cache directory")
	}
	emulator, err := t.Emulator.Find(o.Env, t.Emulator.SystemName())
	if err != nil {
		return Config{}, err
	}
	probe, err := o.Probe(ctx, t.Arch)
	return Config{
		Emulator: emulator, Env: o.Env,
		Arch: t.Emulator.Arch, CPU: t.Emulator.CPU, Machine: t.VM.Machine, Console: t.VM.Console,
		DebianArch: t.VM.DebianArch, KernelPackage: t.VM.KernelPackage,
		Kernel: t.VM.Kernel, Modules: t.VM.Modules, Sysroot: t.VM.Sysroot,
		ToolchainSysroot: t.Sysroot, Loader: t.Loader,
		Probe: probe, Settings: settings,
		CacheDir: filepath.Join(o.CacheDir, "vm"), Progress: o.Progress,
	}, err
}
