package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/node/agent"
)

// FanOut is how many hosts are connected to, copied to or probed at a time.
const FanOut = 64

// hosts keeps the connections to a node's agents.
type hosts struct {
	names   []string
	byName  map[string]*host
	connect func(ctx context.Context, host string, timeout time.Duration) (*agent.Client, error)
}

type host struct {
	// lock is held for every use of the fields below, and all through connecting. A context can end the wait for it.
	lock   chan struct{}
	client *agent.Client
	// failure is kept, so that a dead host is waited for only once.
	failure error
	users   int
}

// peer is a host whose agent is connected.
type peer struct {
	host   string
	client *agent.Client
}

func onHost(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func newHosts(b Backend) *hosts {
	s := &hosts{names: b.Hosts, byName: map[string]*host{}, connect: b.Connect}
	for _, name := range b.Hosts {
		s.byName[name] = &host{lock: make(chan struct{}, 1), client: b.Agent}
	}
	return s
}

// acquire connects to hosts, and says of each why it cannot be had. Each peer is to be released.
func (s *hosts) acquire(ctx context.Context, names []string, timeout time.Duration) (peers []peer, failures []error) {
	peers, failures = make([]peer, len(names)), make([]error, len(names))
	inParallel(len(names), func(i int) {
		client, err := s.acquireOne(ctx, names[i], timeout)
		peers[i], failures[i] = peer{names[i], client}, onHost(names[i], err)
	})
	return slices.DeleteFunc(peers, func(p peer) bool { return p.client == nil }), failures
}

func (s *hosts) acquireOne(ctx context.Context, name string, timeout time.Duration) (*agent.Client, error) {
	h := s.byName[name]
	select {
	case h.lock <- struct{}{}:
		defer func() { <-h.lock }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if h.client == nil && h.failure == nil {
		client, err := s.connect(ctx, name, timeout)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		h.client, h.failure = client, err
	}
	if h.failure == nil {
		h.failure = h.client.Err()
	}
	if h.failure != nil {
		return nil, h.failure
	}
	h.users++
	return h.client, nil
}

// release disconnects from idle hosts where there are too many to keep a connection to each.
func (s *hosts) release(peers []peer) {
	inParallel(len(peers), func(i int) {
		s.with(peers[i].host, func(h *host) {
			if h.users--; h.users == 0 && len(s.names) > FanOut {
				_ = h.disconnect() // It holds no copy, so there is nothing to be left behind.
			}
		})
	})
}

func (s *hosts) with(name string, do func(*host)) {
	h := s.byName[name]
	h.lock <- struct{}{}
	defer func() { <-h.lock }()
	do(h)
}

func (s *hosts) close() error {
	failures := make([]error, len(s.names))
	inParallel(len(s.names), func(i int) {
		s.with(s.names[i], func(h *host) {
			failures[i], h.failure = onHost(s.names[i], h.disconnect()), errors.New("the node is closed")
		})
	})
	return errors.Join(failures...)
}

func (h *host) disconnect() error {
	client := h.client
	if h.client = nil; client == nil {
		return nil
	}
	return client.Close()
}

func firstOf(failures []error) error {
	if len(failures) == 1 {
		return failures[0]
	}
	return fmt.Errorf("all %d hosts failed; the first was %w", len(failures), failures[0])
}

func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(FanOut)
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // No step returns an error.
}
