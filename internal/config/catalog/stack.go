package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
)

// StackRef is the NAME or NAME@VERSION of --stack.
type StackRef struct {
	// Name is the stack's own, never an alias.
	Name   string
	Recipe *recipe.Recipe
	// Version is zero if none was given. It need not be one of the recipe's releases: a vendor's or a commit's is not.
	Version version.Version
}

// Stack reads NAME or NAME@VERSION, where NAME is a recipe's name or alias.
func (c *Catalog) Stack(text string) (StackRef, error) { return c.StackOr(text, nil) }

// StackOr is Stack that also takes the names of software without a recipe. For those, Recipe is nil.
func (c *Catalog) StackOr(text string, others []string) (StackRef, error) {
	ref, err := c.reference(text, others)
	if err == nil && slices.Contains(others, ref.Name) && RequireStack(ref.Recipe) != nil {
		ref.Recipe = nil
	}
	return ref, cmp.Or(err, RequireStack(ref.Recipe))
}

func (c *Catalog) reference(text string, others []string) (ref StackRef, err error) {
	name, wanted, hasVersion := strings.Cut(strings.TrimSpace(text), "@")
	ref.Name, ref.Recipe = strings.ToLower(name), c.findRecipe(name)
	if ref.Recipe != nil {
		ref.Name = ref.Recipe.Name
	} else if !slices.Contains(others, ref.Name) {
		return StackRef{}, c.unknownStack(name, others)
	}
	if hasVersion {
		if ref.Version, err = version.Parse(wanted); err != nil {
			return StackRef{}, usage.Errorf("--stack %s: %w", text, err)
		}
	}
	return ref, nil
}

// Stacks is Stack for each of several.
func (c *Catalog) Stacks(texts []string) ([]StackRef, error) {
	var refs []StackRef
	for _, text := range texts {
		ref, err := c.Stack(text)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}

// HasVersion reports whether a version was given.
func (s StackRef) HasVersion() bool { return !s.Version.IsZero() }

// Release is the recipe's release of the version that was given, or else of fallback.
func (s StackRef) Release(fallback version.Version) (recipe.Release, error) {
	if s.HasVersion() {
		fallback = s.Version
	}
	release, err := s.Recipe.Release(fallback)
	if err != nil {
		return release, usage.Errorf("--stack %s: %w", s, err)
	}
	return release, nil
}

// Matches reports whether the reference covers that version of the stack of that name.
func (s StackRef) Matches(name string, v version.Version) bool {
	return s.Name == name && (!s.HasVersion() || version.Compare(s.Version, v) == 0)
}

func (s StackRef) String() string {
	if s.HasVersion() {
		return s.Name + "@" + s.Version.String()
	}
	return s.Name
}
