package facts

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestFlatHoldsOnlyWhatIsKnown(t *testing.T) {
	if flat := (Facts{CPU: &CPU{}, Counter: &Counter{Hz: 1}, CMA: &CMA{}, Verbs: &Verbs{}}).Flat(); len(flat) != 0 {
		t.Errorf("nothing is known, yet: %v", flat)
	}
	flat := Facts{
		Arch: "i686", WordBits: 32, ByteOrder: "little", PageSize: 4096, CPU: &CPU{Features: []string{"sse2"}},
		Counter: &Counter{Usable: new(false)}, CMA: &CMA{Access: Absent},
		Verbs: &Verbs{Status: VerbsOK, Devices: []Device{{Transport: "iwarp", QPTypes: []QPType{RC}}}},
		Slurm: &Slurm{MPI: []string{"pmi2"}},
	}.Flat()
	for _, definition := range Definitions() {
		if len(flat[definition.Name]) != 1 && definition.Name != "libc" { // a node can have several
			t.Errorf("%s is defined, but Flat gives %v", definition.Name, flat[definition.Name])
		}
	}
}

func TestVerbsUsable(t *testing.T) {
	active, down := []Port{{State: "down"}, {State: "active"}}, []Port{{State: "init"}}
	for _, c := range []struct {
		verbs Verbs
		want  string
	}{
		{Verbs{Status: VerbsOK}, "true"},
		{Verbs{Status: VerbsUnknown, Devices: []Device{{Ports: active}}}, ""},
		{Verbs{Status: NoPermission, Devices: []Device{{Ports: active}}}, "false"},
		{Verbs{Devices: []Device{}}, "false"},
		{Verbs{Devices: []Device{{Ports: down}}}, "false"},
		{Verbs{Devices: []Device{{Ports: down}, {Ports: active}}}, "true"},
		{Verbs{Devices: []Device{{Ports: active, QPCreated: new(false)}}}, "false"},
	} {
		if got := strings.Join(Facts{Verbs: &c.verbs}.Flat()["verbs.usable"], ""); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.verbs, got, c.want)
		}
	}
}

func TestJSONHasItsSchemaAndNoNullList(t *testing.T) {
	data, err := json.Marshal(Report{Nodes: []Node{{Name: "n1", Error: "down"}}})
	const want = `{"schema":1,"nodes":[{"name":"n1","emulated":false,"findings":[],"facts":{},"error":"down"}]}`
	if string(data) != want || err != nil {
		t.Errorf("%s, %v", data, err)
	}
}
