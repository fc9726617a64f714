package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/verify/feature"
)

// checkFeatures notes what an install lacks of what its build asked for.
func (r *run) checkFeatures(ctx context.Context, c *Cell) error {
	m, err := install.ReadManifest(c.Install.Prefix)
	if err != nil {
		return nil // nobody knows what a vendor's build asked for
	}
	stack, built := c.Install.Recipe, m.Context()
	c.notes = append(c.notes, feature.Unplanned(c.Install.Prefix, stack.MayLink, built)...)
	asked := slices.DeleteFunc(slices.Clone(stack.Features), func(f recipe.Feature) bool { return !f.When.Holds(built) })
	checked := feature.Install{Prefix: c.Install.Prefix, CallerEnv: c.Install.Env(nil), Held: m.HeldFiles()}
	for _, setting := range stack.Relocate {
		if !setting.When.Holds(built) || setting.HasFile != "" && c.Install.FindFile(setting.HasFile) == "" {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(setting.Env)) {
			checked.Env = append(checked.Env, name+"="+setting.Env[name])
		}
	}
	bed := r.testbed
	// A build without tests reads the stack's reports only if this machine can run them.
	if r.req.NoSmoke {
		bed = testbed.New(r.Workspace, c.Platform, testbed.On{Spec: nodespec.MustParse("local")})
		defer bed.Close()
	}
	var n node.Node
	if !r.req.NoSmoke || slices.ContainsFunc(asked, func(f recipe.Feature) bool { return f.Report != nil }) && r.RunsHere(ctx, c.Platform) {
		if n, err = bed.Node(ctx); err != nil {
			return err
		}
	}
	c.features, c.missing, err = feature.Check(ctx, asked, checked, n)
	return err
}
