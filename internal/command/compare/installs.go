package compare

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// findInstalls finds those that a command line names. slots are those of them that are ours to lock.
func findInstalls(ctx context.Context, w *workspace.Workspace, q pipeline.Query, prefixes []string) (all []*pipeline.Cell, slots []install.Slot, err error) {
	stacks, err := w.Catalog.Stacks(q.Stacks)
	if err != nil {
		return nil, nil, err
	}
	named := slices.Clone(stacks)
	for _, prefix := range prefixes {
		held, err := heldBy(ctx, w, q, prefix)
		if err != nil {
			return nil, nil, err
		}
		// Without a platform, --stack picks from a prefix that holds several, as it does for smoke.
		picked := slices.DeleteFunc(slices.Clone(held), func(c *pipeline.Cell) bool { return !slices.ContainsFunc(named, naming(c)) })
		if len(held) > 1 && q.Platform == "" && len(picked) > 0 {
			held = picked
			for _, c := range picked {
				stacks = slices.DeleteFunc(stacks, naming(c))
			}
		}
		all = append(all, held...)
	}
	if len(stacks) == 0 && len(prefixes) > 0 {
		if len(q.With)+len(q.Without)+len(q.WithoutPatches) > 0 || q.FactsFile != "" {
			return nil, nil, usage.Errorf("--with, --without, --without-patch and --facts pick one of mpiport's builds; add --stack, or leave them out")
		}
		return all, nil, nil
	}
	q.Platform, q.Stacks = cmp.Or(q.Platform, catalog.Native), nil
	for _, stack := range stacks {
		q.Stacks = append(q.Stacks, stack.String())
	}
	ours, err := pipeline.Installed(ctx, w, q, pipeline.Published)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range ours {
		if c.Unsupported() {
			return nil, nil, usage.Errorf("%s cannot be built for %s: %s", c.Title(), c.Platform.Name, c.Plan.Unsupported.Why)
		}
		// The question is which install users should get, and they get no candidate.
		if err := c.Use(ctx, w, cmp.Or(c.Slot.Published(), c.Slot.Latest())); err != nil {
			return nil, nil, err
		}
		slots = append(slots, c.Slot)
	}
	return append(ours, all...), slots, nil
}

func naming(c *pipeline.Cell) func(catalog.StackRef) bool {
	return func(stack catalog.StackRef) bool { return stack.Matches(c.Install.Recipe.Name, c.Install.Version) }
}

// identifyAs takes only the platform and the modules from q. stack may be empty.
func identifyAs(ctx context.Context, w *workspace.Workspace, q pipeline.Query, stack, prefix string) (*pipeline.Cell, error) {
	one := pipeline.Query{Platform: q.Platform, Prefix: prefix}
	if one.Toolchain.Modules = q.Toolchain.Modules; stack != "" {
		one.Stacks = []string{stack}
	}
	return pipeline.Identify(ctx, w, one)
}

// heldBy lists the stacks in DIR, or gives the one of STACK=DIR.
func heldBy(ctx context.Context, w *workspace.Workspace, q pipeline.Query, prefix string) ([]*pipeline.Cell, error) {
	stack, dir, isPair := strings.Cut(prefix, "=")
	if _, err := os.Stat(prefix); err == nil || !isPair || strings.Contains(stack, "/") {
		stack, dir = "", prefix
	}
	if dir == "" {
		return nil, usage.Errorf("--prefix %q names no directory; give DIR or STACK=DIR", prefix)
	}
	s, err := identifyAs(ctx, w, q, stack, dir)
	if err == nil || stack != "" {
		return []*pipeline.Cell{s}, err
	}
	var held []*pipeline.Cell
	for _, r := range w.Catalog.Recipes() {
		if s, err := identifyAs(ctx, w, q, r.Name, dir); err == nil {
			held = append(held, s)
		}
	}
	if len(held) < 2 {
		return nil, err
	}
	return held, nil
}

// describeInstalls names each by its stack, with as much more as tells it from the others.
func describeInstalls(all []*pipeline.Cell) ([]Install, error) {
	if len(all) < 2 {
		return nil, usage.Errorf("compare needs two stacks or more; add a --stack or a --prefix, or test one alone with mpiport smoke --repeat N")
	}
	var installs []Install
	for i, s := range all {
		c := Install{Name: s.Install.Recipe.Name, Stack: s.Install.Recipe.Name, Version: s.Install.Version.String(), Platform: s.PlatformName(), Prefix: s.Install.Prefix}
		var sameStack, sameVersion bool
		for k, other := range all {
			switch same := other.Install.Recipe.Name == c.Stack; {
			case k == i:
			case same && home.Physical(other.Install.Prefix) == home.Physical(c.Prefix):
				return nil, usage.Errorf("%s in %s is named twice; name each install once", c.Stack, c.Prefix)
			case s.Platform != nil && other.Platform != nil && s.Platform.Arch != other.Platform.Arch:
				return nil, usage.Errorf("%s is for %s and %s for %s, and all must run on one node; compare those of one architecture",
					c.Prefix, s.Platform.Arch, other.Install.Prefix, other.Platform.Arch)
			case same:
				sameStack, sameVersion = true, sameVersion || other.Install.Version.String() == c.Version
			}
		}
		if sameVersion {
			c.Name = fmt.Sprintf("%s#%d", c.Stack, i+1)
		} else if sameStack {
			c.Name += "@" + c.Version
		}
		installs = append(installs, c)
	}
	return installs, nil
}
