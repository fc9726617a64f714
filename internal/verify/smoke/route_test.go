package smoke

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

func fellBack(findings []finding.Finding) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == "transport-fallback" && f.Severity == finding.Fatal })
}

func TestANamedTransportPassesOnlyIfItCarriedTheBytes(t *testing.T) {
	t.Parallel()
	request := debianRequest(t, "mpich", Options{Tests: []string{"startup"}, PerNode: 2, Transports: []string{"shm", "tcp", "far"}})
	sharedMemory := recipe.Setting{Env: map[string]string{"UCX_TLS": "self,sm"}}
	request.Recipe.Transports = []recipe.Transport{
		{Name: "shm", Carrier: recipe.Memory, Setting: sharedMemory},
		{Name: "unnamed", Setting: sharedMemory},
		{Name: "tcp", Carrier: recipe.TCP, Setting: sharedMemory},
		{Name: "far", Setting: recipe.Setting{Hosts: recipe.ManyHosts}},
	}
	res := run(t, request)
	var got []string
	for _, c := range res.Tests[0].Cases {
		got = append(got, c.Transport+" "+string(c.Verdict)+" "+string(c.Carrier))
	}
	if !slices.Equal(got, []string{"far fail ", "shm pass memory", "tcp fail memory"}) || !fellBack(res.Findings) {
		t.Errorf("got %q\n%s", got, text(res))
	}

	request.Transports = []string{"tpc"}
	if _, err := Run(t.Context(), request); !usage.Is(err) || !strings.Contains(err.Error(), "tcp") {
		t.Errorf("got %v", err)
	}
}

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
		s := session{hosts: []string{"a", "b"}, routes: map[string]route{}}
		s.Recipe = must(shipped(t).Recipe("openmpi"))(t)
		s.conditions.Hosts, s.conditions.Install.Options = c.hosts, map[string]string{c.option: ""}
		cases := []Case{{Case: result.Case{Transport: "default", Outcome: result.Outcome{Verdict: result.Pass}, Counters: c.counters}}}
		s.checkCarrier(defaultTransport, stepsFor([]string{"ring"}, defaultTransport), cases)
		s.record("ring", 0, cases[0])
		res := result.Smoke{Tests: s.tally.tests([]string{"ring"}), Findings: s.findings}
		if checkContains(t, text(res), c.shown); res.Passed() == (name == "fell back") || res.Passed() == fellBack(s.findings) {
			t.Errorf("%s:\n%s", name, text(res))
		}
	}
}
