package scale_test

import (
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/verify/scale"
)

func TestTheModelFollowsTheAdaptersQueuePairTypes(t *testing.T) {
	device := func(transport string, maxQP int, types ...facts.QPType) facts.Device {
		return facts.Device{Name: "a", Transport: transport, MaxQP: maxQP, QPTypes: types, Ports: []facts.Port{{State: "active", LinkLayer: "InfiniBand"}}}
	}
	withDC, withoutDC := device("infiniband", 131072, facts.RC, facts.UD, facts.DC), device("infiniband", 131072, facts.RC, facts.UD)
	c := shipped(t)
	for _, test := range []struct {
		stack, with, want string
		devices           []facts.Device
	}{
		{"openmpi", "ucx", "ucx-dc", []facts.Device{withDC}},
		{"openmpi", "ucx", "ucx-ud", []facts.Device{withoutDC}},
		{"openmpi", "ucx", "ucx-dc", []facts.Device{withDC, device("iwarp", 4, facts.RC)}},
		{"mpich", "ofi", "ofi-verbs", []facts.Device{withDC}},
		{"mpich", "ofi", "ofi-efa", []facts.Device{device("unspecified", 256, facts.UD, facts.SRD)}},
		{"openmpi", "ofi", "ofi-efa", []facts.Device{device("unspecified", 256)}},
	} {
		r := judge(t, c, test.stack, scale.Request{
			Layout: scale.Layout{Nodes: 50, PPN: 8}, With: []string{test.with},
			Facts: []facts.Node{{Name: "n1", Facts: facts.Facts{Verbs: &facts.Verbs{Devices: test.devices}}}},
		})
		if r.Model != test.want || !r.Fits {
			t.Errorf("%s with %s on %+v: got %s, fits %t; want %s", test.stack, test.with, test.devices, r.Model, r.Fits, test.want)
		}
	}
}
