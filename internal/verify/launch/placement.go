package launch

import (
	"context"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node"
)

// loopbackHosts name the two sides of one machine. They need no resolver, and as no interface
// has them, a launcher takes each for another host and starts a daemon for it.
var loopbackHosts = [2][]string{{"127.0.0.2"}, {"127.0.0.3"}}

// Placement says which hosts run which side. A rank can join only a daemon of its own architecture.
type Placement struct {
	node  node.Node
	Hosts [2][]string
}

func (p Placement) oneMachine() bool { return len(p.node.Hosts()) == 1 }

// Side is a platform of a mixed job, and the architectures of the hosts that can run it.
type Side struct {
	Platform string
	RunsOn   []string
}

// Place gives each host that can run only one side to that side, and shares out the others.
func Place(n node.Node, measured []facts.Node, sides [2]Side) (Placement, error) {
	p := Placement{node: n}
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
			p.Hosts[0] = append(p.Hosts[0], host)
		case runs(1):
			p.Hosts[1] = append(p.Hosts[1], host)
		default:
			return p, usage.Errorf("--on: %s is %s, and runs neither %s nor %s; leave it out", host, arch, sides[0].Platform, sides[1].Platform)
		}
	}
	if p.oneMachine() && len(either) == 1 {
		p.Hosts = loopbackHosts
		return p, nil
	}
	first := min(max((len(n.Hosts())+1)/2-len(p.Hosts[0]), 0), len(either))
	p.Hosts[0], p.Hosts[1] = append(p.Hosts[0], either[:first]...), append(p.Hosts[1], either[first:]...)
	for i, side := range sides {
		if len(p.Hosts[i]) == 0 {
			return p, usage.Errorf("--on: no host runs %s (%s); add one that does", side.Platform, strings.Join(seen[:min(len(seen), 4)], ", "))
		}
	}
	return p, nil
}

// Machines gives the node's own names for hosts of the job.
func (p Placement) Machines(hosts []string) []string {
	if p.oneMachine() && len(hosts) > 0 {
		return p.node.Hosts()
	}
	return hosts
}

// LedBy is the node with one side's hosts first, so that the launcher and rank 0 are that side's.
func (p Placement) LedBy(side int) node.Node {
	return orderedNode{p.node, p, slices.Concat(p.Hosts[side], p.Hosts[1-side])}
}

type orderedNode struct {
	node.Node
	placement Placement
	hosts     []string
}

func (n orderedNode) Hosts() []string { return n.hosts }

func (n orderedNode) Run(ctx context.Context, job node.Job) (node.Exit, error) {
	job.Hosts = n.placement.Machines(job.Hosts)
	return n.Node.Run(ctx, job)
}
