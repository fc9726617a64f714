// Package kinds opens the node that --on names.
//
// Each kind of node is a package below this one, whose Open returns a node.Backend.
// A new kind also takes a row in the table here, and its word and syntax in package nodespec.
package kinds

import (
	"cmp"
	"context"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds/local"
	"github.com/mpiport/mpiport/internal/node/kinds/qemuuser"
	"github.com/mpiport/mpiport/internal/node/kinds/slurm"
	"github.com/mpiport/mpiport/internal/node/kinds/ssh"
	"github.com/mpiport/mpiport/internal/node/kinds/vm"
)

var table = map[nodespec.Kind]func(context.Context, nodespec.Spec, node.Options) (node.Backend, error){
	nodespec.Default:  openDefault,
	nodespec.Local:    local.Open,
	nodespec.QEMUUser: qemuuser.Open,
	nodespec.VM:       vm.Open,
	nodespec.SSH:      ssh.Open,
	nodespec.Slurm:    slurm.Open,
}

// Open opens the node that spec names. The node outlives ctx, and holds its hosts until it is
// closed: a command opens it once, and so queues once. A failure is a *node.Error or a usage error.
func Open(ctx context.Context, spec nodespec.Spec, o node.Options) (node.Node, error) {
	backend, err := table[spec.Kind](ctx, spec, o)
	if err != nil {
		return nil, node.Failure(ctx, cmp.Or(spec.Name(), "the default node"), err)
	}
	return node.New(backend, o.Nodes)
}

// openDefault takes this machine where it can run the target, else a virtual machine, else qemu-user.
func openDefault(ctx context.Context, _ nodespec.Spec, o node.Options) (node.Backend, error) {
	if node.RunsHere(o.Target) == nil {
		return local.Open(ctx, nodespec.MustParse("local"), o)
	}
	if err := o.CheckOneHost(nodespec.VM); err != nil {
		return node.Backend{}, err
	}
	backend, whyNot := vm.Open(ctx, nodespec.MustParse("vm"), o)
	if whyNot == nil || ctx.Err() != nil {
		return backend, whyNot
	}
	o.Say("Falling back to qemu-user, because there is no virtual machine to be had: %v", whyNot)
	return qemuuser.Open(ctx, nodespec.MustParse("qemu-user"), o)
}
