package catalog

import (
	"io/fs"
	"path"

	"github.com/mpiport/mpiport/internal/base/inputs"
)

// RecipeDigests sums the files of a recipe in every layer.
func (c *Catalog) RecipeDigests(name string) (sums []string) {
	for _, l := range c.layers {
		for _, top := range []string{name + ".toml", name} {
			// Most layers have neither.
			_ = fs.WalkDir(l.files, path.Join("recipes", top), func(file string, _ fs.DirEntry, err error) error {
				if text, err := fs.ReadFile(l.files, file); err == nil && path.Base(file)[0] != '.' {
					sums = append(sums, inputs.Digest(text))
				}
				return err
			})
		}
	}
	return sums
}
