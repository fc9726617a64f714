package pipeline

import (
	"context"

	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// takeTestsFromCheckout lets a cell that was built from a checkout run that checkout's test suite.
func (r *run) takeTestsFromCheckout(c *Cell, resources *upstream.Resources) {
	dir, fetch := c.Plan.Checkout(), resources.Fetch
	if dir == "" {
		return
	}
	resources.Fetch = func(ctx context.Context, stack *recipe.Recipe, release recipe.Release) (upstream.Source, error) {
		if stack.Name != c.Plan.Recipe.Name {
			return fetch(ctx, stack, release)
		}
		snapshot, err := build.ReadCheckout(ctx, r.Home, dir, c.Slot.Prefix)
		if err != nil {
			return upstream.Source{}, err
		}
		return upstream.Source{ID: snapshot.Sum(), Unpack: snapshot.Export}, nil
	}
}
