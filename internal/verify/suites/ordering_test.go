package suites

import (
	"slices"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

type emulator struct {
	node.Node
	is bool
}

func (e emulator) Emulated() bool { return e.is }

func TestOrderingRunsOnOneHostOfEachKind(t *testing.T) {
	host := func(name string, models ...facts.CPUModel) facts.Node {
		return facts.Node{Name: name, Facts: facts.Facts{CPU: &facts.CPU{Models: models}}}
	}
	big, little := facts.CPUModel{Name: "big", Count: 2}, facts.CPUModel{Name: "little", Count: 4}
	bed := &launch.Testbed{Hosts: []string{"a", "b", "c"}, Config: launch.Config{Node: emulator{}}}
	r := &Runner{bed: bed}
	bed.Conditions.Hosts = []facts.Node{host("a", big), host("b", big), host("c", big, little)}
	if hosts := hostOfEachKind(bed); !slices.Equal(hosts, []string{"a", "c"}) || !hasSeveralCoreTypes(r) {
		t.Errorf("got %q, and by default: %v", hosts, hasSeveralCoreTypes(r))
	}
	if bed.Node = (emulator{is: true}); hasSeveralCoreTypes(r) {
		t.Error("an emulator gets ordering by default")
	}
}
