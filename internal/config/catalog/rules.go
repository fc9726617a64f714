package catalog

import "github.com/mpiport/mpiport/internal/config/rule"

// Rules reads rules/ of every layer. It is no part of Load, so that commands that read no log do not wait for it.
func (c *Catalog) Rules() (*rule.Set, error) {
	docs, err := allDocuments(c.layers, "rules")
	if err != nil {
		return nil, err
	}
	return rule.Load(docs, c.Recipes())
}
