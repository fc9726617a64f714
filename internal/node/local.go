package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// RunsHere says why this machine cannot run the target's programs natively, if it cannot.
func RunsHere(t Target) error {
	machine := architecture.OfThisMachine()
	if t.Arch == "" || t.Arch == machine {
		return nil
	}
	if !slices.Contains(t.RunsOn, machine) {
		return fmt.Errorf("this %s machine cannot run %s programs", machine, t.Arch)
	}
	if _, err := os.Stat(t.Loader); err != nil && t.Loader != "" {
		return fmt.Errorf("%s programs need their C library here, and %s is missing; mpiport doctor --install adds it", t.Arch, t.Loader)
	}
	return nil
}

func openLocal(ctx context.Context, _ string, o Options) (Node, error) {
	if err := RunsHere(o.Target); err != nil {
		return nil, usage.Errorf("--on local: %w; or use --on vm, qemu-user, ssh:HOSTS or slurm", err)
	}
	return openOnThisMachine(ctx, "local", false, agent.Self(agent.Argument), o)
}

// openOnThisMachine makes a node of a command that becomes an agent.
func openOnThisMachine(ctx context.Context, name string, emulated bool, cmd *exec.Cmd, o Options) (Node, error) {
	if err := checkOneHost(name, o); err != nil {
		return nil, err
	}
	stream, err := startStream(cmd, exitPatience)
	if err != nil {
		return nil, err
	}
	client, err := agent.Connect(ctx, stream)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		host = "localhost"
	}
	return fromAgent(client, machine{
		name: name, host: host, emulated: emulated,
		provide: func(_ context.Context, dir string) (string, error) { return dir, nil },
		probe:   func(ctx context.Context) (string, error) { return localProbe(ctx, o) },
	}), nil
}
