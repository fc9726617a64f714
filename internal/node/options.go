package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node/probebin"
)

// Options are the settings for opening a node.
type Options struct {
	Target Target
	// Architectures is nil for the shipped table.
	Architectures *architecture.Table
	// Env is this process's with the toolchain's modules, as a site may have Slurm or QEMU in one.
	Env process.Env
	// CacheDir keeps what is made once, such as VM images and foreign probes.
	CacheDir string
	// Nodes is how many hosts are wanted. Zero means all that the node names,
	// or one in a new Slurm allocation.
	Nodes int
	// PerNode is how many ranks each host is to hold, for a batch system's request.
	PerNode int
	Slurm   nodespec.Allocation
	// Progress receives lines for a person: waiting in a queue, a fall-back.
	Progress io.Writer
}

// Say writes a line to Progress, if that is set.
func (o Options) Say(format string, args ...any) {
	if o.Progress != nil {
		fmt.Fprintf(o.Progress, format+"\n", args...)
	}
}

// CheckOneHost refuses to pass a kind that is a single machine off as several.
func (o Options) CheckOneHost(kind nodespec.Kind) error {
	if o.Nodes > 1 {
		return usage.Errorf("--on %s is one host, and %d are wanted; use --on ssh:HOSTS or --on slurm", kind, o.Nodes)
	}
	return nil
}

// Probe finds or compiles the mpiprobe for arch, or for this machine if that is empty.
func (o Options) Probe(ctx context.Context, arch string) (string, error) {
	cache := o.CacheDir
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		cache = filepath.Join(base, "mpiport")
	}
	return probebin.LocateIn(ctx, o.table(), cmp.Or(arch, architecture.OfThisMachine()), cache)
}

func (o Options) table() *architecture.Table { return cmp.Or(o.Architectures, architecture.Shipped()) }

// ProbeArch says whose mpiprobe a host is to run, by what its uname -m prints and its byte order.
// That is the target's where the host runs those programs too, so that the facts are as they will see them.
func (o Options) ProbeArch(uname, byteOrder string) string {
	machine := o.table().NameOfMachine(uname, byteOrder)
	if target, _ := o.table().Find(o.Target.Arch); target.GOARCH != "" && slices.Contains(o.Target.RunsOn, machine) {
		return target.Name
	}
	return machine
}
