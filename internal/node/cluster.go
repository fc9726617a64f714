package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node/agent"
)

// transport is how the hosts of a cluster are reached.
type transport struct {
	// command runs bootstrap on a host.
	command func(host string) *exec.Cmd
	// patience is how long a host may take to answer.
	patience time.Duration
}

// cluster is a node of remote hosts, each connected to when it is first needed.
type cluster struct {
	name string
	transport
	options Options
	names   []string
	hosts   map[string]*remote
	copies  copies
	// release, if set, gives the hosts back.
	release func() error
}

// remote is one host of a cluster.
type remote struct {
	name string
	// turn is held for every use of the fields below, and all through connecting.
	turn   chan struct{}
	client *agent.Client
	// failure is kept, so that a dead host is waited for only once.
	failure error
	users   int
}

func newCluster(name string, hosts []string, t transport, o Options) (*cluster, error) {
	if o.Nodes > len(hosts) {
		return nil, usage.Errorf("%d hosts are wanted, and %s has %d", o.Nodes, name, len(hosts))
	}
	if o.Nodes > 0 {
		hosts = hosts[:o.Nodes]
	}
	c := &cluster{name: name, transport: t, options: o, names: slices.Clip(hosts), hosts: map[string]*remote{}}
	for _, host := range hosts {
		c.hosts[host] = &remote{name: host, turn: make(chan struct{}, 1)}
	}
	return c, nil
}

func (c *cluster) Name() string    { return c.name }
func (c *cluster) Emulated() bool  { return false }
func (c *cluster) Hosts() []string { return c.names }

// acquire connects to hosts, and says of each why it cannot be had. Each peer is to be let go.
func (c *cluster) acquire(ctx context.Context, hosts []string, patience time.Duration) (peers []peer, failures []error) {
	peers, failures = make([]peer, len(hosts)), make([]error, len(hosts))
	inParallel(len(hosts), func(i int) {
		client, err := c.connect(ctx, c.hosts[hosts[i]], cmp.Or(patience, c.patience))
		peers[i] = peer{hosts[i], client}
		failures[i] = peers[i].blame(err)
	})
	return slices.DeleteFunc(peers, func(p peer) bool { return p.client == nil }), failures
}

func (c *cluster) connect(ctx context.Context, r *remote, patience time.Duration) (*agent.Client, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if r.client == nil && r.failure == nil {
		client, err := startAgent(ctx, c.command(r.name), patience, c.options)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r.client, r.failure = client, err
	}
	if r.failure == nil {
		r.failure = r.client.Err()
	}
	if r.failure != nil {
		return nil, r.failure
	}
	r.users++
	return r.client, nil
}

// letGo hangs up on idle hosts where there are too many to keep a connection to each.
func (c *cluster) letGo(peers []peer) {
	inParallel(len(peers), func(i int) {
		c.with(peers[i].host, func(r *remote) {
			if r.users--; r.users == 0 && len(c.names) > FanOut {
				_ = r.hangUp() // It holds no copy, so there is nothing to be left behind.
			}
		})
	})
}

func (c *cluster) with(host string, do func(*remote)) {
	r := c.hosts[host]
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	do(r)
}

func (r *remote) hangUp() error {
	client := r.client
	if r.client = nil; client == nil {
		return nil
	}
	return peer{host: r.name}.blame(client.Close())
}

func (c *cluster) Run(ctx context.Context, job Job) (Exit, error) {
	hosts, err := jobHosts(job, c)
	if err != nil {
		return Exit{}, err
	}
	peers, failures := c.acquire(ctx, hosts, job.Timeout)
	defer c.letGo(peers)
	if err := errors.Join(failures...); err != nil {
		return Exit{}, err
	}
	return runJob(ctx, job, peers, "")
}

// Provide fails only if no host can have the directory. A host that cannot fails its jobs instead.
func (c *cluster) Provide(ctx context.Context, dir string) (string, error) {
	dir, err := existingDir(dir)
	if err != nil {
		return "", err
	}
	// These peers are never let go: a copy lasts as long as its connection.
	peers, failures := c.acquire(ctx, c.names, 0)
	if len(peers) == 0 {
		return "", firstOf(failures)
	}
	path, failures, err := c.copies.provide(ctx, dir, peers)
	if err != nil {
		return "", err
	}
	if !slices.Contains(failures, nil) {
		return "", firstOf(failures)
	}
	for i, failure := range failures {
		if failure != nil {
			c.with(peers[i].host, func(r *remote) { r.failure = errors.Unwrap(failure) })
		}
	}
	return path, nil
}

func firstOf(failures []error) error {
	if len(failures) == 1 {
		return failures[0]
	}
	return fmt.Errorf("all %d hosts failed; the first was %w", len(failures), failures[0])
}

func (c *cluster) Close() error {
	failures := make([]error, len(c.names))
	inParallel(len(c.names), func(i int) {
		c.with(c.names[i], func(r *remote) {
			failures[i], r.failure = r.hangUp(), errors.New("the node is closed")
		})
	})
	if c.release != nil {
		failures = append(failures, c.release())
	}
	return errors.Join(failures...)
}
