package smoke

import (
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/result"
)

func TestASilentFailureIsBlamedOnTheWithheldSetting(t *testing.T) {
	good, bad := 16383, 16384
	bySize := result.Outcome{Verdict: result.Fail, Failure: result.Crash, LastGoodBytes: &good, FirstBadBytes: &bad}
	recipes := shipped(t)
	for _, c := range []struct {
		stack, version string
		access         facts.Access
		tuned          bool
		failure        Case
		// want is in the remedy. Without it there must be no finding.
		want string
	}{
		{"mvapich", "4.1", facts.Denied, false, Case{Case: result.Case{Transport: "shm", Outcome: bySize}}, "MPIR_CVAR_CH4_CMA_ENABLE=0"},
		{"mvapich", "3.0", facts.Denied, false, Case{Case: result.Case{Transport: "shm", Outcome: bySize}}, "MVP_SMP_USE_CMA=0"},
		{"mvapich2", "2.1", facts.OptIn, false, Case{Case: result.Case{Transport: "shm", Outcome: bySize}}, "MV2_SMP_USE_CMA=0"},
		{"mvapich", "4.1", facts.Open, false, Case{Case: result.Case{Transport: "shm", Outcome: bySize}}, ""},
		{"mvapich", "4.1", facts.Denied, true, Case{Case: result.Case{Transport: "shm", Outcome: bySize}}, ""},
		{"mvapich", "4.1", facts.Denied, false, Case{Case: result.Case{Transport: "tcp", Outcome: bySize}}, ""},
		{"mvapich", "4.1", facts.Denied, false, Case{Case: result.Case{Transport: "shm", Outcome: result.Outcome{Verdict: result.Fail, Failure: result.Launch}}}, ""},
	} {
		s := &session{conditions: tune.Job{
			Install: condition.Context{Version: must(version.Parse(c.version))(t)}, Span: recipe.OneHost,
			Hosts: []facts.Node{{Name: "n1", Facts: facts.Facts{CMA: &facts.CMA{Access: c.access}}}},
		}}
		s.Recipe, s.NoTune = must(recipes.Recipe(c.stack))(t), !c.tuned
		for range 2 {
			s.explainUntuned([]result.Test{{Name: "pingpong", Cases: []result.Case{c.failure.Case}}})
		}
		if c.want == "" && len(s.findings) > 0 || c.want != "" && len(s.findings) != 1 {
			t.Errorf("%+v: got %+v", c, s.findings)
		} else if c.want != "" {
			f := s.findings[0]
			checkContains(t, f.ID+" "+f.Evidence+" "+f.Remedy, "cma-denied pingpong failed at 16384 bytes", "with "+c.want)
		}
	}
}
