package driver

import (
	"context"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/feature"
)

// checkFeatures fails a cell whose install lacks what its build asked for. n may be nil.
// Like judgeChecks, it comes after the smoke tests.
func (d *Driver) checkFeatures(ctx context.Context, n node.Node, r *recipe.Recipe, c *result.Cell) error {
	m, err := install.ReadManifest(c.Prefix)
	if err != nil {
		return nil //nolint:nilerr // nobody knows what a vendor's build asked for
	}
	built := m.Context()
	asked := slices.DeleteFunc(slices.Clone(r.Features), func(f recipe.Feature) bool { return !f.When.Holds(built) })
	checked := feature.Install{Prefix: c.Prefix}
	for _, setting := range r.Relocate {
		for _, name := range slices.Sorted(maps.Keys(setting.Env)) {
			checked.Env = append(checked.Env, name+"="+setting.Env[name])
		}
	}
	results, missing, err := feature.Check(ctx, asked, checked, n)
	if err != nil {
		return failAll(ctx, []subject{{cell: c}}, "node-failed", err)
	}
	c.Features = results
	if missing != nil {
		c.Verdict, c.Findings = result.Fail, append(missing, c.Findings...)
	}
	return nil
}

// checkFeaturesHere is for a build without tests. It reads the stack's reports if this machine can run them.
func (d *Driver) checkFeaturesHere(ctx context.Context, j job) error {
	var here node.Node
	if slices.ContainsFunc(j.plan.Recipe.Features, func(f recipe.Feature) bool { return f.Report != nil }) && d.runsHere(ctx, j.plan.Platform) {
		var err error
		if here, err = d.open(ctx, j.plan.Platform, On{Spec: "local"}); err != nil {
			return err
		}
		defer here.Close()
	}
	return d.checkFeatures(ctx, here, j.plan.Recipe, j.cell)
}
