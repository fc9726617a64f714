package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/result/runs"
	"github.com/mpiport/mpiport/probes"
)

// machine tells hosts of one name apart: each guest is vm, and an i686 probe sees another node than an x86_64 one.
type machine struct{ name, kind string }

func machineOf(n facts.Node) machine {
	if n.Emulated && n.Error == "" {
		return machine{n.Name, n.Facts.Arch + ", emulated"}
	}
	return machine{n.Name, n.Facts.Arch}
}

// latest keeps each machine's last measurement, in the order of their names.
func latest(oldestFirst []facts.Node) []facts.Node {
	byMachine := map[machine]facts.Node{}
	for _, n := range oldestFirst {
		delete(byMachine, machine{n.Name, ""}) // it has answered since
		byMachine[machineOf(n)] = n
	}
	return append([]facts.Node{}, slices.SortedFunc(maps.Values(byMachine), func(a, b facts.Node) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(machineOf(a).kind, machineOf(b).kind))
	})...)
}

// latestProbes also returns the runs that were the last to probe some host.
func latestProbes(all []*runs.Run) (nodes []facts.Node, probed []*runs.Run) {
	last := map[machine]*runs.Run{}
	for _, r := range all {
		for _, n := range r.Nodes {
			nodes, last[machineOf(n)] = append(nodes, n), r
		}
	}
	nodes = latest(nodes)
	for _, n := range nodes {
		if r := last[machineOf(n)]; !slices.Contains(probed, r) {
			probed = append(probed, r)
		}
	}
	return nodes, probed
}

// named adds a machine's kind to a name that several have.
func named(nodes []facts.Node) []facts.Node {
	count := map[string]int{}
	for _, n := range nodes {
		count[n.Name]++
	}
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		if kind := machineOf(n).kind; count[n.Name] > 1 && kind != "" {
			nodes[i].Name += " (" + kind + ")"
		}
	}
	return nodes
}

// allNodes has those that cells ran on, and those that were probed.
func (s *Summary) allNodes() (nodes []facts.Node) {
	for _, e := range slices.SortedStableFunc(slices.Values(s.Cells), func(a, b *Entry) int { return a.Run.Started.Compare(b.Run.Started) }) {
		nodes = append(nodes, e.Nodes...)
	}
	return named(latest(append(nodes, s.Nodes...)))
}

// HasNodes reports whether the facts of any are known.
func (s *Summary) HasNodes() bool { return len(s.allNodes()) > 0 }

// Differences has a heading, and a row for each fact on which nodes differ. It is empty if there is none.
func (s *Summary) Differences() [][]string {
	if table := probes.Differences(s.allNodes()); len(table) > 1 {
		return table
	}
	return nil
}

// Probed is the probes' own report.
func (s *Summary) Probed() string {
	var text strings.Builder
	_ = probes.WriteText(&text, facts.Report{Nodes: named(s.Nodes)}) // a builder takes all
	return text.String()
}

func (s *Summary) probeFailed() bool {
	return len(s.Nodes) > 0 && probes.Failed(facts.Report{Nodes: s.Nodes})
}
