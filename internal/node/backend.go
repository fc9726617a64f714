package node

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// Backend is what a kind of node supplies: its hosts, and a way to an agent on each. All else is optional.
type Backend struct {
	Name     string
	Emulated bool
	Hosts    []string
	// Agent is the connected agent of a node that is one host. Other nodes have Connect.
	Agent *agent.Client
	// Connect is called when a host is first needed. A timeout of zero leaves it to the kind.
	Connect func(ctx context.Context, host string, timeout time.Duration) (*agent.Client, error)

	// InheritsEnv says that the agents have this process's environment.
	InheritsEnv bool
	// Prepare changes each job before it runs.
	Prepare func(Job) Job
	// Share makes a local directory visible on the hosts. By default those that lack it are sent a copy.
	Share func(ctx context.Context, dir string) (string, error)
	// Probe gives mpiprobe's path on the hosts. By default that is the agent's own binary.
	Probe func(ctx context.Context) (string, error)
	// Lost says why the node is gone, if it is. It is asked after a job fails, so that
	// a job that went with its node does not pass for one that crashed.
	Lost func(ctx context.Context) error
	// Release gives the hosts back, once their agents have ended.
	Release func() error
}

// New makes a node of a backend, with its first count hosts, or all for zero.
// The node owns the backend, and New releases it if it fails.
func New(b Backend, count int) (Node, error) {
	available := len(b.Hosts)
	if count > 0 && count < available {
		b.Hosts = b.Hosts[:count:count]
	}
	n := &openNode{backend: b, hosts: newHosts(b)}
	if count > available {
		return nil, errors.Join(usage.Errorf("%d hosts are wanted, and %s has %d", count, b.Name, available), n.Close())
	}
	return n, nil
}

// openNode is the Node of every kind.
type openNode struct {
	backend  Backend
	hosts    *hosts
	copies   copies
	closing  sync.Once
	closeErr error
}

func (n *openNode) Name() string    { return n.backend.Name }
func (n *openNode) Emulated() bool  { return n.backend.Emulated }
func (n *openNode) Hosts() []string { return n.backend.Hosts }

func (n *openNode) Run(ctx context.Context, job Job) (Exit, error) {
	exit, err := n.run(ctx, job)
	if n.backend.Lost != nil && (err != nil || exit != Exit{}) {
		if lost := n.backend.Lost(ctx); lost != nil {
			return exit, errors.Join(ctx.Err(), &Error{n.Name(), lost})
		}
	}
	if _, notStarted := errors.AsType[*StartError](err); notStarted || errors.Is(err, job.timeoutError()) {
		return exit, err
	}
	return exit, Failure(ctx, n.Name(), err)
}

func (n *openNode) run(ctx context.Context, job Job) (Exit, error) {
	if n.backend.InheritsEnv {
		job = job.withCallerEnv()
	}
	if n.backend.Prepare != nil {
		job = n.backend.Prepare(job)
	}
	names, err := jobHosts(job, n)
	if err != nil {
		return Exit{}, err
	}
	var probe string
	if n.backend.Probe != nil && job.Uses(ProbeMark) {
		if probe, err = n.backend.Probe(ctx); err != nil {
			return Exit{}, err
		}
	}
	peers, failures := n.hosts.acquire(ctx, names, job.Timeout)
	defer n.hosts.release(peers)
	if err := errors.Join(failures...); err != nil {
		return Exit{}, err
	}
	return runJob(ctx, job, peers, probe)
}

func (n *openNode) Provide(ctx context.Context, dir string) (string, error) {
	path, err := n.provide(ctx, dir)
	return path, Failure(ctx, n.Name(), err)
}

// provide fails only if no host can have the directory. A host that cannot fails its jobs instead.
func (n *openNode) provide(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir + "/"); err != nil {
		return "", err
	}
	if n.backend.Share != nil {
		return n.backend.Share(ctx, dir)
	}
	// These peers are never released: a copy lasts as long as its connection.
	peers, failures := n.hosts.acquire(ctx, n.Hosts(), 0)
	if len(peers) == 0 {
		return "", firstOf(failures)
	}
	path, failures, err := n.copies.provide(ctx, dir, peers)
	if err != nil {
		return "", err
	}
	if !slices.Contains(failures, nil) {
		return "", firstOf(failures)
	}
	for i, failure := range failures {
		if failure != nil {
			n.hosts.with(peers[i].host, func(h *host) { h.failure = errors.Unwrap(failure) })
		}
	}
	return path, nil
}

func (n *openNode) Close() error {
	n.closing.Do(func() {
		err := n.hosts.close()
		if n.backend.Release != nil {
			err = errors.Join(err, n.backend.Release())
		}
		n.closeErr = Failure(context.Background(), n.Name(), err)
	})
	return n.closeErr
}
