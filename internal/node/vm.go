package node

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/vm"
)

func checkVM(args string) error {
	_, err := vm.ParseSettings(args)
	return err
}

func openVM(ctx context.Context, args string, o Options) (Node, error) {
	config, err := vmConfig(ctx, args, o)
	if err != nil {
		return nil, err
	}
	return bootVM(ctx, strings.TrimSuffix("vm:"+args, ":"), config)
}

func bootVM(ctx context.Context, name string, config vm.Config) (Node, error) {
	guest, err := vm.Boot(ctx, config)
	if err != nil {
		return nil, err
	}
	client, err := connectToGuest(ctx, guest)
	if err != nil {
		return nil, errors.Join(guest.Explain(fmt.Errorf("cannot start the guest's agent: %w", err)), guest.Close())
	}
	return &virtual{guest: guest, Node: fromAgent(client, machine{
		name: name, host: vm.Hostname, emulated: true, provide: guest.Provide,
	})}, nil
}

func vmConfig(ctx context.Context, args string, o Options) (vm.Config, error) {
	settings, err := vm.ParseSettings(args)
	if err != nil {
		return vm.Config{}, err
	}
	if err := checkOneHost("vm", o); err != nil {
		return vm.Config{}, err
	}
	t := o.Target
	if t.VM.Machine == "" || t.VM.Console == "" || t.Emulator.Arch == "" {
		return vm.Config{}, errors.New("the platform has no virtual machine: its file needs qemu, and machine and console under [vm]")
	}
	if o.CacheDir == "" {
		return vm.Config{}, errors.New("a virtual machine needs a cache directory")
	}
	probe, err := locateProbe(ctx, t.Arch, o)
	return vm.Config{
		Arch: t.Emulator.Arch, CPU: t.Emulator.CPU, Machine: t.VM.Machine, Console: t.VM.Console,
		DebianArch: t.VM.DebianArch, KernelPackage: t.VM.KernelPackage,
		Kernel: t.VM.Kernel, Modules: t.VM.Modules, Sysroot: t.VM.Sysroot,
		ToolchainSysroot: t.Sysroot, Loader: t.Loader,
		Probe: probe, Settings: settings,
		CacheDir: filepath.Join(o.CacheDir, "vm"), Progress: o.Progress,
	}, err
}

func connectToGuest(ctx context.Context, guest *vm.Guest) (*agent.Client, error) {
	port, err := guest.Serve(ctx, vm.ProbePath, agent.Argument)
	if err != nil {
		return nil, err
	}
	return agent.Connect(ctx, port)
}

// virtual is an agent's node that can tell what became of its machine.
type virtual struct {
	Node
	guest *vm.Guest
}

func (v *virtual) Run(ctx context.Context, job Job) (Exit, error) {
	exit, err := v.Node.Run(ctx, job)
	if err == nil {
		return exit, nil
	}
	if ended := v.guest.Check(); ended != nil {
		err = errors.Join(ctx.Err(), ended)
	}
	return exit, err
}

// Close ends the guest first. Its jobs and files go with it, so the agent has nothing to report.
func (v *virtual) Close() error {
	err := v.guest.Close()
	_ = v.Node.Close()
	return err
}
