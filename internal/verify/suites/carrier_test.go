package suites

import (
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

func TestABuildForAFabricMayNotChooseTCPWhereAllHostsHaveOne(t *testing.T) {
	good := facts.Node{Facts: facts.Facts{Verbs: &facts.Verbs{Status: facts.VerbsOK}}}
	bare := facts.Node{Facts: facts.Facts{Verbs: &facts.Verbs{Devices: []facts.Device{}}}}
	overTCP, overVerbs := []result.Counter{{Name: result.TCPCounter, After: 9 << 20}}, []result.Counter{{Name: result.TCPCounter}, {Name: "d0", After: 1 << 20}}
	for name, c := range map[string]struct {
		option   string
		hosts    []facts.Node
		counters []result.Counter
		shown    string
	}{
		"fell back":         {"ucx", []facts.Node{good, good}, overTCP, "fell back to TCP"},
		"used the device":   {"ucx", []facts.Node{good, good}, overVerbs, "over default via verbs"},
		"one host has none": {"ucx", []facts.Node{good, bare}, overTCP, "over default via tcp"},
		"a plain build":     {"debug", []facts.Node{good, good}, overTCP, "over default via tcp"},
	} {
		bed := &launch.Testbed{Hosts: []string{"a", "b"}}
		r := &Runner{Config: Config{Findings: &postmortem.Findings{}}, bed: bed, routes: map[string]route{}}
		bed.Recipe = must(shipped(t).Recipe("openmpi"))(t)
		bed.Conditions.Hosts, bed.Conditions.Install.Options = c.hosts, map[string]string{c.option: ""}
		cases := []Case{{Case: result.Case{Transport: "default", Outcome: result.Outcome{Verdict: result.Pass}, Counters: c.counters}}}
		checkCarrier(r, launch.DefaultTransport, stepsFor(table, []string{"ring"}, launch.DefaultTransport), cases)
		r.record("ring", 0, cases[0])
		res := result.Smoke{Tests: r.tally.tests([]string{"ring"}), Findings: *r.Findings}
		if checkContains(t, text(res), c.shown); res.Passed() == (name == "fell back") || res.Passed() == (len(res.Findings) == 1 && res.Findings[0].ID == "transport-fallback") {
			t.Errorf("%s:\n%s", name, text(res))
		}
	}
}
