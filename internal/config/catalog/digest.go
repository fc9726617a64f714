package catalog

import (
	"io/fs"
	"path"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/inputs"
)

// RecipeDigests sums the files of a recipe in every layer.
func (c *Catalog) RecipeDigests(name string) []string {
	return c.digests(path.Join("recipes", name+".toml"), path.Join("recipes", name))
}

// RuleDigests sums the files under rules/ in every layer.
func (c *Catalog) RuleDigests() []string { return c.digests("rules") }

// ArchitectureDigests sums the files of the table of architectures in every layer.
func (c *Catalog) ArchitectureDigests() []string { return c.digests(architecture.Dir) }

func (c *Catalog) digests(tops ...string) (sums []string) {
	for _, l := range c.layers {
		for _, top := range tops {
			// Most layers have none.
			_ = fs.WalkDir(l.files, top, func(file string, _ fs.DirEntry, err error) error {
				if text, err := fs.ReadFile(l.files, file); err == nil && path.Base(file)[0] != '.' {
					sums = append(sums, inputs.Digest(text))
				}
				return err
			})
		}
	}
	return sums
}
