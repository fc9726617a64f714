// Package local is the node that is this machine.
package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/connect"
)

// Open refuses a target whose programs this machine cannot run.
func Open(ctx context.Context, spec nodespec.Spec, o node.Options) (node.Backend, error) {
	if err := node.RunsHere(o.Target); err != nil {
		return node.Backend{}, usage.Errorf("--on local: %w; or use --on vm, qemu-user, ssh:HOSTS or slurm", err)
	}
	if err := o.CheckOneHost(spec.Kind); err != nil {
		return node.Backend{}, err
	}
	return Start(ctx, spec, agent.Self(agent.Argument), o)
}

// Start makes a backend of a command that becomes an agent on this machine.
func Start(ctx context.Context, spec nodespec.Spec, cmd *exec.Cmd, o node.Options) (node.Backend, error) {
	client, err := connect.Local(ctx, cmd)
	if err != nil {
		return node.Backend{}, err
	}
	host, err := os.Hostname()
	if err != nil {
		host = "localhost"
	}
	return node.Backend{
		Name: spec.Name(), Hosts: []string{host}, Agent: client, InheritsEnv: true,
		Share: func(_ context.Context, dir string) (string, error) { return dir, nil },
		Probe: func(ctx context.Context) (string, error) { return probe(ctx, o) },
	}, nil
}

func probe(ctx context.Context, o node.Options) (string, error) {
	path, err := o.Probe(ctx, o.Target.Arch)
	if err != nil && ctx.Err() == nil && cmp.Or(o.Target.Arch, architecture.OfThisMachine()) == architecture.OfThisMachine() {
		err = fmt.Errorf("%w: %w", node.ErrNoOwnProbe, err)
	}
	return path, err
}
