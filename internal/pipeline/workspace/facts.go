package workspace

import (
	"maps"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// ReadFacts reads the file of --facts.
func ReadFacts(file string) (facts.Report, error) {
	measured, err := facts.Read(file)
	if err != nil {
		return measured, usage.Errorf("%w", err)
	}
	return measured, nil
}

// SharedFacts keeps what holds on every node that answered, as one build must serve them all.
func (w *Workspace) SharedFacts(measured facts.Report, origin string) (facts.Flat, error) {
	var shared facts.Flat
	for _, n := range measured.Nodes {
		if n.Error != "" {
			w.Say("%s gave no facts: %s", n.Name, n.Error)
			continue
		}
		own := n.Facts.Flat()
		if shared == nil {
			shared = own
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(shared)) {
			shared[name] = slices.DeleteFunc(shared[name], func(value string) bool { return !slices.Contains(own[name], value) })
			if len(shared[name]) > 0 {
				continue
			}
			if name == "arch" {
				return nil, usage.Errorf("the facts %s are of more than one architecture; give those of one kind of node", origin)
			}
			w.Say("%s differs from the other nodes in %s, so that fact is left out", n.Name, name)
			delete(shared, name)
		}
	}
	if shared == nil {
		return nil, usage.Errorf("the facts %s hold no node that answered; probe one that is up", origin)
	}
	return shared, nil
}
