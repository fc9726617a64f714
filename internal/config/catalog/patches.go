package catalog

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// Patch reads a file under patches/ from the topmost layer that has it.
// at is the rule that named it.
func (c *Catalog) Patch(name string, at tomlfile.Pos) (*patch.Patch, error) {
	file := path.Join("patches", name)
	for _, l := range slices.Backward(c.layers) {
		f, err := l.files.Open(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, at.Errorf("%s: %w", l.shown(file), errors.Unwrap(err))
		}
		// One byte past the limit is enough for Parse to refuse the file.
		data, err := io.ReadAll(io.LimitReader(f, patch.MaxBytes+1))
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, at.Errorf("%w", err)
		}
		return patch.Parse(name, l.shown(file), data)
	}
	return nil, at.Errorf("%s", usage.Unknown("file under patches/", name, c.PatchNames()))
}

// PatchNames lists the files under patches/ of all layers.
func (c *Catalog) PatchNames() []string {
	var names []string
	for _, l := range c.layers {
		// A layer without patches/ has none to offer.
		_ = fs.WalkDir(l.files, "patches", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && path.Ext(file) != ".md" {
				names = append(names, strings.TrimPrefix(file, "patches/"))
			}
			return err
		})
	}
	return names
}

// HasPatch reports whether any layer has a file of that name under patches/.
func (c *Catalog) HasPatch(name string) bool { return slices.Contains(c.PatchNames(), name) }

// PatchPath is the file that Patch reads. It is empty for an embedded one.
func (c *Catalog) PatchPath(name string) string {
	for _, l := range slices.Backward(c.layers) {
		if _, err := fs.Stat(l.files, path.Join("patches", name)); err == nil && l.dir != "" {
			return filepath.Join(l.absolute(), "patches", name)
		}
	}
	return ""
}

// RecipePath is the file in Top that adds to a recipe. It may not be there yet.
func (c *Catalog) RecipePath(name string) string {
	file := name + ".toml"
	entries, _ := fs.ReadDir(c.layers[len(c.layers)-1].files, "recipes")
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), file) {
			file = entry.Name()
		}
	}
	return filepath.Join(c.Top(), "recipes", file)
}

// Top is where new data goes: the last site directory, or else the checkout. It is empty if there is neither.
func (c *Catalog) Top() string { return c.layers[len(c.layers)-1].absolute() }

func (l layer) absolute() string {
	if dir, err := filepath.Abs(l.dir); err == nil && l.dir != "" {
		return dir
	}
	return l.dir
}
