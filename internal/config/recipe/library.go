package recipe

import (
	"slices"
	"strings"
)

// CheckLibraries refuses an option that builds anything but a library, and libraries that are built on each other.
func (r *Recipe) CheckLibraries(recipes map[string]*Recipe) error {
	var libraries []string
	for name, other := range recipes {
		if other.IsLibrary {
			libraries = append(libraries, name)
		}
	}
	slices.Sort(libraries)
	return r.checkLibraries(recipes, libraries, []string{r.Name})
}

func (r *Recipe) checkLibraries(recipes map[string]*Recipe, libraries, chain []string) error {
	for _, name := range r.OptionNames() {
		option := r.Options[name]
		if option.LibDir != "" && (!strings.HasPrefix(option.LibDir, "--") || strings.ContainsAny(option.LibDir, "= \n")) {
			return option.Pos.Key("libdir").Errorf(`libdir must be a flag without its value, such as "--with-%s-libdir", not %q`, name, option.LibDir)
		}
		if option.Builds == "" {
			continue
		}
		at, longer := option.Pos.Key("builds"), append(slices.Clone(chain), option.Builds)
		if option.Value != Directory || option.Library == "" {
			return at.Errorf(`option %s builds a library, so it needs value = "DIR", and library = "libNAME.so" to look for the target's`, name)
		}
		if err := checkChoice(at, "library", option.Builds, libraries...); err != nil {
			return err
		}
		if slices.Contains(chain, option.Builds) {
			return at.Errorf("builds makes a cycle: %s; remove one of these links", strings.Join(longer, " -> "))
		}
		if err := recipes[option.Builds].checkLibraries(recipes, libraries, longer); err != nil {
			return err
		}
	}
	return nil
}
