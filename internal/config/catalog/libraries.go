package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// StacksAndLibraries lists all recipes by name.
func (c *Catalog) StacksAndLibraries() []*recipe.Recipe {
	return slices.SortedFunc(maps.Values(c.recipes), func(a, b *recipe.Recipe) int { return strings.Compare(a.Name, b.Name) })
}

// Libraries lists the libraries' recipes by name.
func (c *Catalog) Libraries() []*recipe.Recipe {
	return slices.DeleteFunc(c.StacksAndLibraries(), func(r *recipe.Recipe) bool { return !r.IsLibrary })
}

// StackOrLibrary is Stack for a command that works on source, and so takes a library too.
func (c *Catalog) StackOrLibrary(text string) (StackRef, error) { return c.reference(text, nil) }

// Library reads the NAME or NAME@VERSION of a library.
func (c *Catalog) Library(text string) (StackRef, error) {
	name, _, _ := strings.Cut(strings.TrimSpace(text), "@")
	if r := c.findRecipe(name); r != nil && r.IsLibrary {
		return c.reference(text, nil)
	}
	var names []string
	for _, r := range c.Libraries() {
		names = append(names, r.Name)
	}
	return StackRef{}, usage.Errorf("%s", usage.Unknown("library", name, names))
}

// RequireStack refuses a library where an MPI is called for.
func RequireStack(r *recipe.Recipe) error {
	if r != nil && r.IsLibrary {
		return usage.Errorf("%s is a library, and not an MPI stack; name a stack, and --with the option that uses %[1]s", r.Name)
	}
	return nil
}
