package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/runs"
	"github.com/mpiport/mpiport/probes"
)

// latestNodes has each host as it was last measured, and the probes that did so.
// One name may be several machines: each guest is vm, and an i686 probe sees another node than an x86_64 one.
func latestNodes(all []*runs.Run) (nodes []facts.Node, probed []*runs.Run) {
	type machine struct{ name, kind string }
	type measured struct {
		facts.Node
		by *runs.Run
	}
	latest := map[machine]measured{}
	note := func(hosts []facts.Node, by *runs.Run) {
		for _, n := range hosts {
			kind := n.Facts.Arch
			if n.Emulated {
				kind += ", emulated"
			}
			delete(latest, machine{n.Name, ""}) // it has answered since
			latest[machine{n.Name, kind}] = measured{n, by}
		}
	}
	for _, r := range all {
		note(r.Nodes, r)
		for _, c := range r.Cells {
			note(c.Nodes, nil)
		}
	}
	kinds := map[string]int{}
	for m := range latest {
		kinds[m.name]++
	}
	nodes = []facts.Node{}
	for _, m := range slices.SortedFunc(maps.Keys(latest), func(a, b machine) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.kind, b.kind))
	}) {
		n := latest[m]
		if kinds[m.name] > 1 && m.kind != "" {
			n.Name += " (" + m.kind + ")"
		}
		if nodes = append(nodes, n.Node); n.by != nil && !slices.Contains(probed, n.by) {
			probed = append(probed, n.by)
		}
	}
	return nodes, probed
}

// Differences has a heading, and a row for each fact on which nodes differ. It is empty if there is none.
func (s *Summary) Differences() [][]string {
	if table := probes.Differences(s.Nodes); len(table) > 1 {
		return table
	}
	return nil
}

// Unreachable lists the nodes that could not be probed.
func (s *Summary) Unreachable() []facts.Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n facts.Node) bool { return n.Error == "" })
}
