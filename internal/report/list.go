package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// List is the report of list.
type List struct {
	Schema    int              `json:"schema"`
	Platforms []ListedPlatform `json:"platforms"`
	Stacks    []ListedStack    `json:"stacks"`
	Libraries []ListedLibrary  `json:"libraries"`
}

// ListedLibrary is the recipe of a library that options can have built.
type ListedLibrary struct {
	Name     string          `json:"name"`
	Title    string          `json:"title"`
	Versions []ListedVersion `json:"versions"`
}

// ListedPlatform is a platform, with its default stacks as NAME@VERSION.
type ListedPlatform struct {
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases"`
	Arch        string   `json:"arch"`
	Description string   `json:"description"`
	Stacks      []string `json:"stacks"`
}

// ListedStack is a recipe.
type ListedStack struct {
	Name     string          `json:"name"`
	Title    string          `json:"title"`
	Aliases  []string        `json:"aliases"`
	Status   StackStatus     `json:"status"`
	Options  []ListedOption  `json:"options"`
	Versions []ListedVersion `json:"versions"`
}

// StackStatus says how far a stack's build can be relied on.
type StackStatus string

// The statuses. A proven stack may still have versions that are not.
const (
	Proven        StackStatus = "proven"
	NeverBuilt    StackStatus = "never-built"
	InstalledOnly StackStatus = "installed-only"
)

func statusOf(r *recipe.Recipe) StackStatus {
	switch {
	case r.InstalledOnly():
		return InstalledOnly
	case r.NeverBuilt():
		return NeverBuilt
	}
	return Proven
}

// ListedOption is something that --with can turn on.
type ListedOption struct {
	Name    string   `json:"name"`
	Value   string   `json:"value,omitempty"`
	Why     string   `json:"why"`
	Aliases []string `json:"aliases"`
	// Unproven says why nobody has seen it work.
	Unproven string `json:"unproven,omitempty"`
}

func (o ListedOption) row(stack string) []string {
	name, meaning := o.Name, o.Why
	if o.Value != "" {
		name += "[=" + o.Value + "]"
	}
	if len(o.Aliases) > 0 {
		meaning += " Also called " + strings.Join(o.Aliases, " or ") + "."
	}
	if o.Unproven != "" {
		meaning += " Unproven: " + o.Unproven
	}
	return []string{stack, name, meaning}
}

// ListedVersion is a release, and where it has passed.
type ListedVersion struct {
	Version string         `json:"version"`
	Proven  []recipe.Proof `json:"proven"`
}

// NewList describes a catalog.
func NewList(c *catalog.Catalog) List {
	list := List{Schema: result.Schema, Platforms: []ListedPlatform{}, Stacks: []ListedStack{}, Libraries: []ListedLibrary{}}
	defaults := map[string]*recipe.Recipe{}
	for _, r := range c.Recipes() {
		defaults[r.Name] = r
		stack := ListedStack{r.Name, r.Title, append([]string{}, r.Aliases...), statusOf(r), []ListedOption{}, versionsOf(r)}
		for _, name := range r.OptionNames() {
			o := r.Options[name]
			stack.Options = append(stack.Options, ListedOption{name, o.Value, o.Why, append([]string{}, o.Aliases...), o.Unproven})
		}
		list.Stacks = append(list.Stacks, stack)
	}
	for _, r := range c.Libraries() {
		defaults[r.Name] = r
		list.Libraries = append(list.Libraries, ListedLibrary{r.Name, r.Title, versionsOf(r)})
	}
	for _, p := range c.Platforms() {
		listed := ListedPlatform{p.Name, append([]string{}, p.Aliases...), p.Arch, p.Description, []string{}}
		for _, name := range p.DefaultStacks {
			v := p.Stacks[name].Version
			if v.IsZero() {
				v = defaults[name].Default
			}
			listed.Stacks = append(listed.Stacks, name+"@"+v.String())
		}
		list.Platforms = append(list.Platforms, listed)
	}
	return list
}

func versionsOf(r *recipe.Recipe) []ListedVersion {
	versions := []ListedVersion{}
	for _, release := range r.Releases {
		versions = append(versions, ListedVersion{release.Version.String(), append([]recipe.Proof{}, release.Proven...)})
	}
	return versions
}

// WriteText prints the platforms, the versions, the options and the libraries.
func (l List) WriteText(w io.Writer) error {
	platforms := [][]string{{"PLATFORM", "ALIASES", "BUILDS", "DESCRIPTION"}}
	for _, p := range l.Platforms {
		platforms = append(platforms, []string{p.Name, strings.Join(p.Aliases, " "), strings.Join(p.Stacks, " "), p.Description})
	}
	versions, options := [][]string{{"STACK", "VERSION", "PROVEN"}}, [][]string{{"STACK", "OPTION", "MEANING"}}
	for _, s := range l.Stacks {
		if s.Status == InstalledOnly {
			versions = append(versions, []string{s.Name, "-", "installed only: test it with mpiport smoke --prefix DIR"})
		}
		for _, v := range s.Versions {
			proven := proofs(v.Proven)
			if s.Status == NeverBuilt {
				proven += "; the whole build has not been run for any version"
			}
			versions = append(versions, []string{s.Name, v.Version, proven})
		}
		for _, o := range s.Options {
			options = append(options, o.row(s.Name))
		}
	}
	libraries := [][]string{{"LIBRARY", "VERSION", "PROVEN"}}
	for _, library := range l.Libraries {
		for _, v := range library.Versions {
			libraries = append(libraries, []string{library.Name, v.Version, proofs(v.Proven)})
		}
	}
	for i, rows := range [][][]string{platforms, versions, options, libraries} {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := table.Write(w, rows); err != nil {
			return err
		}
	}
	return nil
}
