package smoke

import (
	"context"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node"
)

// standIns name the two sides of one machine. They need no resolver, and as no interface
// has them, a launcher takes each for another host and starts a daemon for it.
var standIns = [2][]string{{"127.0.0.2"}, {"127.0.0.3"}}

// seating says which hosts run which side. A rank can join only a daemon of its own architecture.
type seating struct {
	node  node.Node
	hosts [2][]string
}

func (s seating) oneMachine() bool { return len(s.node.Hosts()) == 1 }

// seat gives each host that can run only one side to that side, and shares out the others.
func seat(n node.Node, measured []facts.Node, sides [2]Side) (seating, error) {
	s := seating{node: n}
	var either, seen []string
	for _, host := range n.Hosts() {
		arch := ""
		if i := slices.IndexFunc(measured, func(f facts.Node) bool { return f.Name == host }); i >= 0 && !n.Emulated() {
			arch = measured[i].Facts.Arch
		}
		seen = append(seen, host+" is "+arch)
		// A host that did not answer fails its launch, which says why.
		runs := func(side int) bool { return arch == "" || slices.Contains(sides[side].RunsOn, arch) }
		switch {
		case runs(0) && runs(1):
			either = append(either, host)
		case runs(0):
			s.hosts[0] = append(s.hosts[0], host)
		case runs(1):
			s.hosts[1] = append(s.hosts[1], host)
		default:
			return s, usage.Errorf("--on: %s is %s, and runs neither %s nor %s; leave it out", host, arch, sides[0].Platform, sides[1].Platform)
		}
	}
	if s.oneMachine() && len(either) == 1 {
		s.hosts = standIns
		return s, nil
	}
	first := min(max((len(n.Hosts())+1)/2-len(s.hosts[0]), 0), len(either))
	s.hosts[0], s.hosts[1] = append(s.hosts[0], either[:first]...), append(s.hosts[1], either[first:]...)
	for i, side := range sides {
		if len(s.hosts[i]) == 0 {
			return s, usage.Errorf("--on: no host runs %s (%s); add one that does", side.Platform, strings.Join(seen[:min(len(seen), 4)], ", "))
		}
	}
	return s, nil
}

// machines gives the node's own names for hosts of the job.
func (s seating) machines(hosts []string) []string {
	if s.oneMachine() && len(hosts) > 0 {
		return s.node.Hosts()
	}
	return hosts
}

// ledBy is the node with one side's hosts first, so that the launcher and rank 0 are that side's.
func (s seating) ledBy(side int) node.Node {
	return seatedNode{s.node, s, slices.Concat(s.hosts[side], s.hosts[1-side])}
}

type seatedNode struct {
	node.Node
	seating seating
	hosts   []string
}

func (n seatedNode) Hosts() []string { return n.hosts }

func (n seatedNode) Run(ctx context.Context, job node.Job) (node.Exit, error) {
	job.Hosts = n.seating.machines(job.Hosts)
	return n.Node.Run(ctx, job)
}
