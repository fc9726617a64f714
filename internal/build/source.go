package build

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/archive"
	"github.com/mpiport/mpiport/internal/inputs"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/srctree"
)

func (c *cell) fetch(ctx context.Context) (err error) {
	if c.tarball, err = c.Fetcher.Fetch(ctx, c.plan.Source()); err != nil {
		return err
	}
	err = c.startLog("fetch")
	c.note("fetch", c.tarball.SHA256+"  "+c.tarball.Path)
	return err
}

func (c *cell) unpack(ctx context.Context) error {
	key := inputs.Set{"source": {c.tarball.SHA256}, "preparation": c.plan.Values(plan.Prepare)}.Hash()
	if c.source.Holds(key) {
		return nil
	}
	if err := c.startLog("unpack"); err != nil {
		return err
	}
	c.note("unpack", c.tarball.Path+" into "+c.source.Dir)
	// Unpacked files keep their old times, so make could not tell that they had changed.
	c.state = state{}
	return c.change(func() error {
		return c.source.Fill(key, func() error {
			if err := archive.Unpack(ctx, c.tarball.Path, c.source.Dir); err != nil {
				return err
			}
			return c.prepare(ctx)
		})
	})
}

func (c *cell) prepare(ctx context.Context) error {
	for _, rule := range c.plan.Prepares {
		if _, err := os.Stat(filepath.Join(c.source.Dir, rule.Creates)); err == nil {
			continue
		}
		if err := c.run(ctx, command{step: "unpack", dir: c.source.Dir, env: noCcache, args: rule.Run}); err != nil {
			return err
		}
	}
	return nil
}

func (c *cell) patch(context.Context) (err error) {
	if err := c.startLog("patch"); err != nil {
		return err
	}
	if c.edits, err = c.source.Edits(c.plan.Patches, c.plan.Values(plan.Skip)); err != nil {
		return err
	}
	if c.fastShell() != "" {
		if err := c.source.MakePOSIX(c.edits); err != nil {
			return err
		}
	}
	return c.change(func() error {
		touched, err := c.source.Sync(c.edits)
		c.note("patch", slices.Concat([]string{"patches:"}, c.plan.Values(plan.Patch), []string{"files rewritten:"}, touched)...)
		onlySources := !slices.ContainsFunc(touched, func(name string) bool { return !srctree.IsSource(name) })
		if !onlySources {
			c.state.Origins = nil
		}
		if len(touched) > 0 && c.state.Configured != "" && !tracksHeaders(c.objects) && (!onlySources || c.source.Included(touched)) {
			c.state = state{} // make would not know what to rebuild
		}
		return err
	})
}
