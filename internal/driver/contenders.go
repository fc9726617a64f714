package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/compare"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/install"
)

// contenders finds the installs that a command line names. built are those of them that are ours to lock.
func (d *Driver) contenders(ctx context.Context, cells Cells, prefixes []string) (all []identified, built []job, err error) {
	stacks := cells.Stacks
	if _, err := d.loadModules(ctx, slices.DeleteFunc(slices.Clone(cells.Toolchain.Modules), func(name string) bool { return name == "" })); err != nil {
		return nil, nil, err
	}
	for _, prefix := range prefixes {
		held, err := d.heldBy(ctx, cells.Platform, prefix)
		if err != nil {
			return nil, nil, err
		}
		// Without a platform, --stack picks from a prefix that holds several, as it does for smoke.
		if len(held) > 1 && cells.Platform == "" {
			picked := slices.DeleteFunc(slices.Clone(held), func(s identified) bool {
				return !slices.ContainsFunc(cells.Stacks, func(stack string) bool { return d.names(stack, s) })
			})
			for _, s := range picked {
				stacks = slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool { return d.names(stack, s) })
			}
			if len(picked) > 0 {
				held = picked
			}
		}
		all = append(all, held...)
	}
	if len(stacks) == 0 && len(prefixes) > 0 {
		if len(cells.With)+len(cells.Without)+len(cells.WithoutPatches) > 0 || cells.FactsFile != "" {
			return nil, nil, usage.Errorf("--with, --without, --without-patch and --facts pick one of mpiport's builds; add --stack, or leave them out")
		}
		return all, nil, nil
	}
	cells.Platform, cells.Stacks = cmp.Or(cells.Platform, catalog.Native), stacks
	if built, err = d.installed(ctx, cells); err != nil {
		return nil, nil, err
	}
	var ours []identified
	for _, j := range built {
		if j.plan.Unsupported != nil {
			return nil, nil, usage.Errorf("%s cannot be built for %s: %s", j.plan.Title(), j.cell.Platform, j.plan.Unsupported.Why)
		}
		s, err := d.identifyAs(ctx, j.cell.Platform, j.cell.Stack, j.slot.Latest())
		if err != nil {
			return nil, nil, err
		}
		ours = append(ours, s)
	}
	return append(ours, all...), built, nil
}

// installed resolves cells to the installs that are there, and refuses a supported cell that has none.
func (d *Driver) installed(ctx context.Context, cells Cells) ([]job, error) {
	all, err := d.resolve(ctx, cells, On{})
	if err != nil {
		return nil, err
	}
	for i, j := range all {
		if j.plan.Unsupported != nil {
			continue
		}
		if all[i].slot, err = d.installedSlot(j, cells.Selection); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// names reports whether NAME or NAME@VERSION is that of an install.
func (d *Driver) names(stack string, s identified) bool {
	name, wanted, _ := strings.Cut(stack, "@")
	r, err := d.Catalog.Recipe(name)
	return err == nil && r == s.install.Recipe && (wanted == "" || wanted == s.cell.Version)
}

func (d *Driver) identifyAs(ctx context.Context, platform, stack, prefix string) (identified, error) {
	cells := Cells{Platform: platform, Prefix: prefix}
	if stack != "" {
		cells.Stacks = []string{stack}
	}
	return d.identify(ctx, cells)
}

// heldBy lists the stacks in DIR, or gives the one of STACK=DIR.
func (d *Driver) heldBy(ctx context.Context, platform, prefix string) ([]identified, error) {
	stack, dir, isPair := strings.Cut(prefix, "=")
	if _, err := os.Stat(prefix); err == nil || !isPair || strings.Contains(stack, "/") {
		stack, dir = "", prefix
	}
	if dir == "" {
		return nil, usage.Errorf("--prefix %q names no directory; give DIR or STACK=DIR", prefix)
	}
	s, err := d.identifyAs(ctx, platform, stack, dir)
	if err == nil || stack != "" {
		return []identified{s}, err
	}
	var held []identified
	for _, r := range d.Catalog.Recipes() {
		if s, err := d.identifyAs(ctx, platform, r.Name, dir); err == nil {
			held = append(held, s)
		}
	}
	if len(held) < 2 {
		return nil, err
	}
	return held, nil
}

// describeContenders names each by its stack, with as much more as tells it from the others.
func describeContenders(all []identified) ([]compare.Contender, error) {
	if len(all) < 2 {
		return nil, usage.Errorf("compare needs two stacks or more; add a --stack or a --prefix, or test one alone with mpiport smoke --repeat N")
	}
	var contenders []compare.Contender
	for i, s := range all {
		c := compare.Contender{Name: s.cell.Stack, Stack: s.cell.Stack, Version: s.cell.Version, Platform: s.cell.Platform, Prefix: s.install.Prefix}
		var sameStack, sameVersion bool
		for k, other := range all {
			switch same := other.cell.Stack == c.Stack; {
			case k == i:
			case same && home.Physical(other.install.Prefix) == home.Physical(c.Prefix):
				return nil, usage.Errorf("%s in %s is named twice; name each install once", c.Stack, c.Prefix)
			case s.platform != nil && other.platform != nil && s.platform.Arch != other.platform.Arch:
				return nil, usage.Errorf("%s is for %s and %s for %s, and all must run on one node; compare those of one architecture",
					c.Prefix, s.platform.Arch, other.install.Prefix, other.platform.Arch)
			case modulesClash(s, other):
				return nil, usage.Errorf("%s and %s were built with different modules, and all stacks share one environment; test each with mpiport smoke --repeat N",
					c.Prefix, other.install.Prefix)
			case same:
				sameStack, sameVersion = true, sameVersion || other.cell.Version == c.Version
			}
		}
		if sameVersion {
			c.Name = fmt.Sprintf("%s#%d", c.Stack, i+1)
		} else if sameStack {
			c.Name += "@" + c.Version
		}
		contenders = append(contenders, c)
	}
	return contenders, nil
}

func modulesClash(a, b identified) bool {
	ours, _ := install.ReadManifest(a.install.Prefix) // a vendor's names none
	theirs, _ := install.ReadManifest(b.install.Prefix)
	return len(ours.Compiler.Modules) > 0 && len(theirs.Compiler.Modules) > 0 && !slices.Equal(ours.Compiler.Modules, theirs.Compiler.Modules)
}
