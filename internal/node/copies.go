package node

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mpiport/mpiport/internal/node/agent"
)

// copies remembers where directories were copied to, so that an unchanged one is sent once.
type copies struct {
	mu    sync.Mutex
	paths map[dirState]string
}

type dirState struct{ dir, fingerprint string }

// provide gets dir to the peers that lack it, and returns its one path and each peer's failure.
func (c *copies) provide(ctx context.Context, dir string, peers []peer) (string, []error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fingerprint, err := agent.Fingerprint(dir)
	if err != nil {
		return "", nil, err
	}
	failures := make([]error, len(peers))
	state := dirState{dir, fingerprint}
	if path, sent := c.paths[state]; sent {
		return path, failures, nil
	}
	onEach := func(step func(i int, client *agent.Client) error) {
		inParallel(len(peers), func(i int) {
			if failures[i] == nil {
				failures[i] = onHost(peers[i].host, step(i, peers[i].client))
			}
		})
	}
	shares, lacks := make([]bool, len(peers)), make([]bool, len(peers))
	onEach(func(i int, client *agent.Client) (err error) {
		shares[i], err = client.Sees(ctx, dir, fingerprint)
		lacks[i] = err == nil && !shares[i]
		return err
	})
	if !slices.Contains(lacks, true) {
		return dir, failures, context.Cause(ctx)
	}
	path, err := placeForCopy(peers)
	if err != nil {
		return "", nil, err
	}
	onEach(func(i int, client *agent.Client) error {
		if shares[i] {
			return nil
		}
		return client.Upload(ctx, dir, path)
	})
	// Links come last: in a shared home, one would pass for the copy that another host needs.
	onEach(func(i int, client *agent.Client) error {
		if lacks[i] {
			return nil
		}
		return client.Link(ctx, dir, path)
	})
	if errors.Join(failures...) == nil {
		if c.paths == nil {
			c.paths = map[dirState]string{}
		}
		c.paths[state] = path
	}
	return path, failures, context.Cause(ctx)
}

func placeForCopy(peers []peer) (string, error) {
	for _, dir := range peers[0].client.Host.ProgramDirs {
		if !slices.ContainsFunc(peers, func(p peer) bool { return !slices.Contains(p.client.Host.ProgramDirs, dir) }) {
			return filepath.Join(dir, agent.NewName()), nil
		}
	}
	return "", errors.New("no directory is writable and lets programs run on every host; set TMPDIR on the hosts to one that is")
}
