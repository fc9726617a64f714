// Package catalog loads the shipped recipes, platforms and patches, with site directories on top.
package catalog

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Catalog is all the data, validated.
type Catalog struct {
	layers    []layer
	recipes   map[string]*recipe.Recipe
	platforms map[string]*platform.Platform
	// names maps the folded form of each platform name and alias to the name.
	names map[string]string
}

// Load reads the embedded data and then the site directories.
func Load(sites []string) (*Catalog, error) { return LoadFrom("", sites) }

// LoadFrom is Load with a checkout's data in place of the embedded, if checkout is not empty.
func LoadFrom(checkout string, sites []string) (*Catalog, error) {
	layers, err := openLayers(checkout, sites)
	if err != nil {
		return nil, err
	}
	return load(layers)
}

// Dirs lists the checkout and the site directories that the data comes from.
func (c *Catalog) Dirs() []string {
	var dirs []string
	for _, l := range c.layers {
		if l.dir != "" {
			dirs = append(dirs, l.dir)
		}
	}
	return dirs
}

// With loads the data again, with other contents for some of its Folders.
func (c *Catalog) With(contents map[string]fs.FS) (*Catalog, error) {
	layers := slices.Clone(c.layers)
	for i, l := range layers {
		if files, replaced := contents[l.dir]; replaced {
			layers[i].files = files
		}
	}
	return load(layers)
}

func load(layers []layer) (*Catalog, error) {
	c := &Catalog{layers: layers}
	if err := c.loadRecipes(); err != nil {
		return nil, err
	}
	if err := c.loadPlatforms(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Catalog) loadRecipes() error {
	files, err := documents(c.layers, "recipes")
	if err != nil {
		return err
	}
	c.recipes = map[string]*recipe.Recipe{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r := &recipe.Recipe{Name: name, Title: name}
		for _, l := range slices.Backward(c.layers) {
			directory, err := fs.Sub(l.files, path.Join("recipes", name))
			if err != nil {
				return err
			}
			r.Folders = append(r.Folders, directory)
		}
		if err := decodeAll(files[name], r); err != nil {
			return err
		}
		c.recipes[name] = r
	}
	// One recipe may borrow from another, so all are read before any is finished.
	for _, r := range c.StacksAndLibraries() {
		if err := cmp.Or(r.Link(c.recipes), r.CheckLibraries(c.recipes)); err != nil {
			return err
		}
		if err := r.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// Warnings are what a command should print of files that open, and yet cannot work as written. Each names a file and a line.
func (c *Catalog) Warnings() []string {
	var warnings []string
	for _, r := range c.StacksAndLibraries() {
		warnings = append(warnings, r.Warnings()...)
	}
	return warnings
}

// Recipes lists the stacks' recipes by name.
func (c *Catalog) Recipes() []*recipe.Recipe {
	return slices.DeleteFunc(c.StacksAndLibraries(), func(r *recipe.Recipe) bool { return r.IsLibrary })
}

// Recipe finds a stack's or a library's recipe by its name or an alias, in any letter case.
func (c *Catalog) Recipe(name string) (*recipe.Recipe, error) {
	if r := c.findRecipe(name); r != nil {
		return r, nil
	}
	return nil, c.unknownStack(name, nil)
}

func (c *Catalog) findRecipe(name string) *recipe.Recipe {
	name = strings.ToLower(name)
	if r := c.recipes[name]; r != nil {
		return r
	}
	for _, r := range c.StacksAndLibraries() {
		if slices.Contains(r.Aliases, name) {
			return r
		}
	}
	return nil
}

func (c *Catalog) unknownStack(name string, others []string) error {
	names := slices.Clone(others)
	for _, r := range c.Recipes() {
		names = append(names, r.Name)
	}
	return usage.Errorf("%s", usage.Unknown("stack", name, names))
}
