package pipeline

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// findInstalls gives each cell the slot that a build with the same flags has filled.
func (r *run) findInstalls(ctx context.Context) (err error) {
	if r.cells, err = Installed(ctx, r.Workspace, r.req.Query, Newest); err != nil {
		return err
	}
	r.testbed = testbed.New(r.Workspace, r.cells[0].Platform, r.req.On())
	if r.req.FactsFile != "" || !r.req.Spec.Real() || len(r.going()) == 0 {
		return nil
	}
	// A build on this node followed its facts. A node that gives none will fail the tests, which say why.
	p := r.cells[0].Platform
	forNode, _ := planFor(ctx, r.Workspace, plan.Request{Selection: r.req.Selection, Platform: p, Host: r.HostFor(p)}, r.req.Query, r.testbed)
	for i, c := range forNode {
		if c.Unsupported() || r.cells[i].Unsupported() || c.Slot.Latest() == "" {
			continue
		}
		if c.Slot != r.cells[i].Slot {
			r.Say("%s: the install that was built for %s is taken: %s", c.Title(), r.req.Spec.Name(), c.Slot.Prefix)
		}
		r.cells[i] = c
	}
	return nil
}

// useLatest prefers a candidate, which is the install that a porter is working on.
func (r *run) useLatest(ctx context.Context, c *Cell) error {
	return c.Use(ctx, r.Workspace, c.Slot.Latest())
}

// Preference picks among the installs that fit a query.
type Preference int

const (
	// Newest takes a candidate too, as a porter does.
	Newest Preference = iota
	// Published takes a candidate only if nothing that users get fits.
	Published
)

// Installed plans a query, and gives each supported cell the slot of an install that is there, or else refuses.
func Installed(ctx context.Context, w *workspace.Workspace, q Query, prefer Preference) ([]*Cell, error) {
	cells, err := PlanHere(ctx, w, q)
	if err != nil {
		return nil, err
	}
	for _, c := range cells {
		if err := catalog.RequireStack(c.Plan.Recipe); err != nil {
			return nil, err
		}
		if c.Unsupported() {
			continue
		}
		installs := installsOf(w, c, prefer)
		if other, found := betterForNode(c, q.Selection, installs); found && q.FactsFile == "" {
			w.Say("%s has an install that was built for a node's facts, which is taken: %s; --prefix names another", c.Title(), other.Prefix)
			c.Slot = other
		} else if c.Slot, err = slotAmong(w, c, q.Selection, installs); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// betterForNode finds an install that comes before the cell's own, and came of the same command line with a node's facts.
func betterForNode(c *Cell, asked plan.Selection, installs []install.Listed) (install.Slot, bool) {
	if c.Slot.Latest() == "" {
		return install.Slot{}, false
	}
	for _, other := range installs {
		if other.Slot == c.Slot {
			break
		}
		if differsOnlyByFacts(other.Manifest, c.Plan) && hasOptions(other.Manifest, c.Plan, asked) {
			return other.Slot, true
		}
	}
	return install.Slot{}, false
}

func differsOnlyByFacts(m install.Manifest, p *plan.Plan) bool {
	typed := func(choices []result.Choice) (values []string) {
		for _, choice := range choices {
			if choice.From == result.FromCommandLine && choice.Kind != result.ChoiceVersion {
				values = append(values, choice.Values...)
			}
		}
		return values
	}
	theirs, ours := maps.Clone(m.Options), maps.Clone(p.Options)
	for _, rule := range slices.Concat(p.Recipe.Enables, p.Platform.Stacks[p.Recipe.Name].Enables) {
		// One that only the plan has was turned off by hand, or is absent from that node.
		if _, planned := ours[rule.Option]; rule.When.TestsFacts() && !planned {
			delete(theirs, rule.Option)
		}
	}
	return len(theirs) < len(m.Options) && maps.Equal(theirs, ours) && slices.Equal(typed(m.Choices), typed(p.Choices)) && LeavesOutTheSame(m, p) &&
		m.Compiler.CC == p.Toolchain.CC && slices.Equal(m.Compiler.Modules, p.Toolchain.Modules)
}

// installsOf lists those of a cell's stack and version, the preferred first.
func installsOf(w *workspace.Workspace, c *Cell, prefer Preference) []install.Listed {
	var first, last []install.Listed
	for _, other := range install.List(w.Home, c.Platform.Name, c.Install.Recipe.Name, c.Install.Version) {
		if prefer == Published && other.Slot.Published() == "" {
			last = append(last, other)
		} else {
			first = append(first, other)
		}
	}
	return append(first, last...)
}

// FindSlot finds a planned cell's install. Failing one with just its flags, it takes the newest that has what the
// command line asks for: that may have been built for other facts, on another host, or by an older mpiport.
func FindSlot(w *workspace.Workspace, c *Cell, asked plan.Selection) (install.Slot, error) {
	return slotAmong(w, c, asked, installsOf(w, c, Newest))
}

func slotAmong(w *workspace.Workspace, c *Cell, asked plan.Selection, installs []install.Listed) (install.Slot, error) {
	if c.Slot.Latest() != "" {
		return c.Slot, nil
	}
	for _, other := range installs {
		anyToolchain := reflect.DeepEqual(asked.Toolchain, platform.Toolchain{})
		if (anyToolchain || differsOnlyByFacts(other.Manifest, c.Plan)) && hasOptions(other.Manifest, c.Plan, asked) {
			w.Say("%s has no install with just these flags, so the newest one that fits is taken", c.Title())
			return other.Slot, nil
		}
	}
	return c.Slot, usage.Errorf("%s is not installed for %s; run mpiport build %[2]s --stack %s@%s with the same options, or name an install with --prefix",
		c.Title(), c.Platform.Name, c.Install.Recipe.Name, c.Install.Version)
}

func hasOptions(m install.Manifest, p *plan.Plan, asked plan.Selection) bool {
	for _, option := range slices.Concat(asked.With, asked.Without) {
		name, _, _ := strings.Cut(strings.ToLower(option), "=")
		name = p.Recipe.OptionNamed(name)
		want, wanted := p.Options[name]
		anyValue := name == recipe.SanitizeOption && leavesSanitizersOpen(asked) // the build took what its node could run
		if got, on := m.Options[name]; on != wanted || got != want && !anyValue {
			return false
		}
	}
	if len(asked.BuildLibraries) > 0 && !slices.Equal(result.Chosen(m.Choices, result.ChoiceLibrary), p.Values(result.ChoiceLibrary)) {
		return false
	}
	if !slices.Equal(result.OwnSource(m.Choices), result.OwnSource(p.Choices)) {
		return false
	}
	return len(asked.With)+len(asked.Without)+len(asked.WithoutPatches) == 0 || LeavesOutTheSame(m, p)
}

// LeavesOutTheSame reports whether an install lacks just the patches that the plan leaves out.
func LeavesOutTheSame(m install.Manifest, p *plan.Plan) bool {
	return slices.Equal(result.Chosen(m.Choices, result.ChoiceLeftOut), p.Values(result.ChoiceLeftOut))
}
