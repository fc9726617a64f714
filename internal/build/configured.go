package build

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
)

// Configure takes a cell's tree as far as configure, for a later Build to go on from, and hands it to use while it is locked.
// The caller holds the slot's lock.
func (b *Builder) Configure(ctx context.Context, p *plan.Plan, slot install.Slot, report *progress.Reporter, use func(Tree) error) error {
	c := b.newCell(p, slot, report)
	if err := c.identify(ctx); err != nil {
		return err
	}
	if _, err := c.buildLibraries(ctx); err != nil {
		return err
	}
	lock := fsutil.NewLock(c.root)
	if err := lock.Take(ctx, func() { report.Say("waiting for another run that uses %s", c.root) }); err != nil {
		return err
	}
	defer lock.Release()
	if err := c.openTree(); err != nil {
		return err
	}
	if _, err := c.runSteps(ctx, c.stepsToConfigure()); err != nil {
		return err
	}
	return use(Tree{Source: c.source.Dir, Objects: c.objects, Env: slices.Concat(c.env, noCcache)})
}
