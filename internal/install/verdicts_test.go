package install

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/result"
)

func TestAFailureLastsUntilItsTransportPasses(t *testing.T) {
	// A run is the transports that were asked for, and then each case as transport=verdict.
	for _, c := range []struct {
		runs   []string
		failed bool
	}{
		{[]string{": shm=fail tcp=pass", "tcp: tcp=pass"}, true},
		{[]string{": shm=fail tcp=pass", "shm: shm=pass"}, false},
		{[]string{": shm=fail tcp=fail", "shm: shm=pass"}, true},
		{[]string{": shm=fail tcp=fail", "shm: shm=pass", "tcp: tcp=pass"}, false},
		{[]string{"verbs: verbs=fail", ": shm=pass"}, false},
		{[]string{": =fail", "tcp: tcp=pass"}, true},
		{[]string{"tcp: =fail", "tcp: tcp=pass"}, false},
		{[]string{": shm=pass", "tcp: tcp=fail"}, true},
	} {
		dir := t.TempDir()
		v, _ := version.Parse("1.0")
		if err := (Manifest{Version: v}).write(dir); err != nil {
			t.Fatal(err)
		}
		for _, run := range c.runs {
			asked, cases, _ := strings.Cut(run, ":")
			test := result.Test{Name: "pingpong", Outcome: result.Outcome{Verdict: result.Pass}}
			for _, one := range strings.Fields(cases) {
				transport, verdict, _ := strings.Cut(one, "=")
				test.Cases = append(test.Cases, result.Case{Transport: transport, Outcome: result.Outcome{Verdict: result.Verdict(verdict)}})
				if result.Verdict(verdict) == result.Fail {
					test.Verdict = result.Fail
				}
			}
			if err := RecordTests(dir, []result.Test{test}, strings.Fields(asked)); err != nil {
				t.Fatal(err)
			}
		}
		if m, err := ReadManifest(dir); err != nil || (len(m.FailedTests()) > 0) != c.failed {
			t.Errorf("after %q: %v have failed, over %v (%v)", c.runs, m.FailedTests(), m.FailedOver, err)
		}
	}
}
