package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// Selection is the command line's part in a plan.
type Selection struct {
	// Stacks holds NAME or NAME@VERSION. Empty means the platform's defaults.
	Stacks []string
	// With holds OPTION or OPTION=VALUE.
	With, Without  []string
	WithoutPatches []string
	// BuildLibraries holds NAME or NAME@VERSION of the libraries to build even where the site has them.
	BuildLibraries []string `json:",omitempty"`
	// Source is a directory to build in place of the release's tarball, and Patches are files to apply after the plan's own.
	Source  string   `json:",omitempty"`
	Patches []string `json:",omitempty"`
	// Toolchain is laid over the platform's, before the platform is planned.
	Toolchain platform.Toolchain
}

// Request asks for a platform's cells.
type Request struct {
	Selection
	Platform *platform.Platform
	Host     Host
	// Facts were measured on the target, and override those that the platform declares.
	Facts       facts.Flat
	FactsOrigin string
	// TargetHas may be nil, for a target that has no library.
	TargetHas LibrarySearch
}

// Resolve plans each stack of a request.
func Resolve(c *catalog.Catalog, req Request) ([]*Plan, error) {
	stacks := req.Stacks
	if len(stacks) == 0 {
		stacks = req.Platform.DefaultStacks
	}
	if len(stacks) == 0 {
		return nil, req.Platform.Pos.Errorf(`platform %s has no default stacks; name one with --stack, or add stacks = ["..."]`, req.Platform.Name)
	}
	plans, err := resolveStacks(c, req, stacks)
	if err != nil {
		return nil, err
	}
	if len(req.Patches) > 0 && len(plans) > 1 {
		return nil, usage.Errorf("--patch is for one stack, and %d were chosen; name one with --stack", len(plans))
	}
	if plans[0], err = plans[0].withPatches(req.Patches); err != nil {
		return nil, err
	}
	if err := req.checkOptions(plans); err != nil {
		return nil, err
	}
	if err := req.checkBuilt(c, plans); err != nil {
		return nil, err
	}
	return plans, req.checkLeftOut(plans)
}

func resolveStacks(c *catalog.Catalog, req Request, stacks []string) (plans []*Plan, err error) {
	if req.Source != "" {
		p, err := resolveCheckout(c, req, stacks)
		return []*Plan{p}, err
	}
	for _, stack := range stacks {
		r, release, chosen, err := pickRelease(c, req.Platform, stack)
		if err != nil {
			return nil, err
		}
		p, err := resolveCell(c, req, r, release, chosen)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(plans, func(other *Plan) bool { return other.Title() == p.Title() }) {
			plans = append(plans, p)
		}
	}
	return plans, nil
}

func pickRelease(c *catalog.Catalog, p *platform.Platform, stack string) (*recipe.Recipe, recipe.Release, result.Choice, error) {
	ref, err := c.StackOrLibrary(stack)
	if err != nil {
		return nil, recipe.Release{}, result.Choice{}, err
	}
	r := ref.Recipe
	v, chosen := r.Default, result.Choice{Why: "The recipe's default.", From: r.Pos.Key("default").String()}
	switch picks := p.Stacks[r.Name]; {
	case ref.HasVersion():
		chosen = result.Choice{Why: "Asked for.", From: result.FromCommandLine}
	case !picks.Version.IsZero():
		v, chosen = picks.Version, result.Choice{Why: "The platform's choice.", From: picks.Pos.Key("version").String()}
	}
	release, err := ref.Release(v)
	if err != nil {
		return nil, release, chosen, err
	}
	chosen.Kind, chosen.Values, chosen.Because = result.ChoiceVersion, []string{release.Version.String()}, []string{}
	return r, release, chosen, nil
}

func splitOption(option string) (name, value string) {
	name, value, _ = strings.Cut(option, "=")
	return strings.ToLower(name), value
}

// KnownTo leaves out the options that none of the recipes has.
func (s Selection) KnownTo(recipes ...*recipe.Recipe) Selection {
	unknown := func(option string) bool {
		name, _ := splitOption(option)
		return !slices.ContainsFunc(recipes, func(r *recipe.Recipe) bool { return r.Options[r.OptionNamed(name)].Why != "" })
	}
	s.With, s.Without = slices.DeleteFunc(slices.Clone(s.With), unknown), slices.DeleteFunc(slices.Clone(s.Without), unknown)
	return s
}

// checkOptions lets an option belong to only some of the stacks, but not to none.
func (s Selection) checkOptions(plans []*Plan) error {
	var known []string
	for _, p := range plans {
		for name, option := range p.Recipe.Options {
			known = append(append(known, name), option.Aliases...)
		}
	}
	for _, option := range slices.Concat(s.With, s.Without) {
		if name, _ := splitOption(option); !slices.Contains(known, name) {
			return usage.Errorf("%s", usage.Unknown("option", name, known))
		}
	}
	for _, p := range plans {
		for _, option := range s.With {
			if name, _ := splitOption(option); s.turnsOff(p.Recipe, p.Recipe.OptionNamed(name)) {
				return usage.Errorf("--with %s and --without %s contradict each other; give one", name, name)
			}
		}
	}
	return nil
}

func (s Selection) turnsOff(r *recipe.Recipe, name string) bool {
	return slices.ContainsFunc(s.Without, func(option string) bool { off, _ := splitOption(option); return r.OptionNamed(off) == name })
}

func (s Selection) checkLeftOut(plans []*Plan) error {
	var picked []string
	for _, p := range plans {
		for _, p := range p.WithLibraries() {
			picked = slices.Concat(picked, p.Values(result.ChoicePatch), p.Values(result.ChoiceLeftOut))
		}
	}
	for _, name := range s.WithoutPatches {
		if name != allPatches && !slices.ContainsFunc(picked, func(file string) bool { return namesPatch(name, file) }) {
			return usage.Errorf("--without-patch: %s", usage.Unknown("patch", name, picked))
		}
	}
	return nil
}

const allPatches = "all"

// namesPatch accepts a patch's file with or without its directory and its extension.
func namesPatch(name, file string) bool {
	stem := strings.TrimSuffix(file, path.Ext(file))
	return slices.Contains([]string{allPatches, file, stem, path.Base(file), path.Base(stem)}, name)
}
