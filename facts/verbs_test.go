package facts

import "testing"

func TestTheNetworkIsTheBestThatWorks(t *testing.T) {
	device := func(transport, link, state string, types ...QPType) Device {
		return Device{Transport: transport, Ports: []Port{{State: state, LinkLayer: link}}, QPTypes: types}
	}
	roce, iwarp := device("infiniband", "Ethernet", "active"), device("iwarp", "Ethernet", "active", RC)
	for _, test := range []struct {
		want    string
		devices []Device
	}{
		{"infiniband", []Device{iwarp, roce, device("infiniband", "InfiniBand", "active")}},
		{"roce", []Device{iwarp, roce, device("infiniband", "InfiniBand", "init")}},
		{"roce", []Device{device("", "Ethernet", "active")}},
		{"iwarp", []Device{iwarp}},
		{"other", []Device{device("unspecified", "Unknown", "active")}},
		{"other", []Device{device("", "Unknown", "active", UD, SRD)}},
		{"", []Device{{Name: "written by hand"}}},
		{"", []Device{device("iwarp", "Ethernet", "down")}},
	} {
		if got := (Verbs{Devices: test.devices}).Network(); got != test.want {
			t.Errorf("got %q, want %q for %+v", got, test.want, test.devices)
		}
	}
}
