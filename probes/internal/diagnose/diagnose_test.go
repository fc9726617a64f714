package diagnose

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
)

func TestFindings(t *testing.T) {
	adapter := func(statuses ...facts.VerbsStatus) *facts.Verbs {
		verbs := &facts.Verbs{Status: statuses[0]}
		for _, status := range statuses {
			verbs.Devices = append(verbs.Devices, facts.Device{Name: "mlx5_0", Status: status, Ports: []facts.Port{{State: "active"}}})
		}
		return verbs
	}
	memlock := func(n int64) *facts.Limits { return &facts.Limits{Memlock: &facts.Limit{Soft: n, Hard: n}} }
	shm := func(n int64) *facts.SharedMemory { return &facts.SharedMemory{Bytes: &n, FreeBytes: &n} }
	files := &facts.Limits{OpenFiles: &facts.Limit{Soft: 1024, Hard: 4096}}
	for i, c := range []struct {
		facts facts.Facts
		want  string
	}{
		{facts.Facts{}, ""},
		{facts.Facts{Verbs: &facts.Verbs{Status: facts.NoAdapter}, Limits: memlock(8 << 20)}, ""},
		{facts.Facts{Limits: memlock(64 << 10)}, "harmless memlock-limit"},
		{facts.Facts{Verbs: adapter(facts.VerbsOK), Limits: memlock(facts.Unlimited)}, ""},
		{facts.Facts{Verbs: adapter(facts.VerbsOK), Limits: memlock(8 << 20)}, "slow memlock-limit"},
		{facts.Facts{Verbs: adapter(facts.QPFailed), Limits: memlock(0)}, "fatal memlock-limit, slow qp-create-failed"},
		{facts.Facts{Verbs: adapter(facts.VerbsOK, facts.PortDown)}, ""},
		{facts.Facts{Verbs: adapter(facts.PortDown)}, "slow verbs-port-down"},
		{facts.Facts{Verbs: adapter(facts.NoProvider)}, "slow verbs-no-provider"},
		{facts.Facts{Verbs: adapter(facts.NoPermission)}, "slow verbs-no-permission"},
		{facts.Facts{Verbs: &facts.Verbs{Devices: []facts.Device{{Status: facts.VerbsOK, RootOnly: true}}}}, "slow verbs-no-permission"},
		{facts.Facts{CMA: &facts.CMA{Access: facts.OptIn}}, "harmless cma-opt-in"},
		{facts.Facts{CMA: &facts.CMA{Access: facts.Denied}}, "slow cma-denied"},
		{facts.Facts{Counter: &facts.Counter{Usable: new(false)}}, "slow no-cycle-counter"},
		{facts.Facts{Counter: &facts.Counter{RateMismatch: new(true), CPUsAgree: new(false)}}, "harmless counter-rate-mismatch, harmless counter-unsteady"},
		{facts.Facts{SharedMemory: shm(facts.Unlimited)}, ""},
		{facts.Facts{SharedMemory: shm(64 << 20)}, "slow shm-too-small"},
		{facts.Facts{Limits: files}, ""},
		{facts.Facts{Limits: files, CPU: &facts.CPU{Models: []facts.CPUModel{{Count: 128}}}}, "slow open-files-limit"},
		{facts.Facts{PageSize: 65536, CPU: &facts.CPU{Models: make([]facts.CPUModel, 2)}}, "slow mixed-cpus, harmless page-size"},
		{facts.Facts{Hostname: &facts.Hostname{Resolves: new(true), Addresses: []string{"127.0.1.1", "::1"}}}, "harmless wrong-interface"},
		{facts.Facts{Hostname: &facts.Hostname{Resolves: new(true), Addresses: []string{"127.0.1.1", "192.0.2.1"}}}, ""},
		{facts.Facts{Unknown: []facts.Unknown{{Probe: "cma"}}}, "harmless probe-no-answer"},
	} {
		var got []string
		for _, f := range Findings(c.facts) {
			got = append(got, string(f.Severity)+" "+f.ID)
			if f.Evidence == "" || f.Cause == "" || f.Confirm == "" || f.Remedy == "" {
				t.Errorf("incomplete: %+v", f)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}
