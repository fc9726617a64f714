package catalog

import (
	"errors"
	"io/fs"
	"path"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/rule"
)

// Rules reads rules/ of every layer. It is no part of Load, so that commands that read no log do not wait for it.
func (c *Catalog) Rules() (*rule.Set, error) {
	var docs []*tomlfile.Document
	for _, l := range c.layers {
		entries, err := fs.ReadDir(l.files, "rules")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, usage.Errorf("%s: %w", l.shown("rules"), err)
		}
		for _, entry := range entries {
			if _, isTOML := tomlName(entry); !isTOML {
				continue
			}
			doc, err := l.parse(path.Join("rules", entry.Name()))
			if err != nil {
				return nil, err
			}
			docs = append(docs, doc)
		}
	}
	return rule.Load(docs, c.Recipes())
}
