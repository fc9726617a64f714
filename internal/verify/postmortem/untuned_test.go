package postmortem

import (
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/result"
)

func TestASilentFailureIsBlamedOnTheWithheldSetting(t *testing.T) {
	good, bad := 16383, 16384
	bySize := result.Outcome{Verdict: result.Fail, Failure: result.Crash, LastGoodBytes: &good, FirstBadBytes: &bad}
	recipes, err := catalog.LoadFrom("", nil)
	check(t, err)
	for _, c := range []struct {
		stack, version string
		access         facts.Access
		failure        result.Case
		// want is in the remedy. Without it there must be no finding.
		want string
	}{
		{"mvapich", "4.1", facts.Denied, result.Case{Transport: "shm", Outcome: bySize}, "MPIR_CVAR_CH4_CMA_ENABLE=0"},
		{"mvapich", "3.0", facts.Denied, result.Case{Transport: "shm", Outcome: bySize}, "MVP_SMP_USE_CMA=0"},
		{"mvapich2", "2.1", facts.OptIn, result.Case{Transport: "shm", Outcome: bySize}, "MV2_SMP_USE_CMA=0"},
		{"mvapich", "4.1", facts.Open, result.Case{Transport: "shm", Outcome: bySize}, ""},
		{"mvapich", "4.1", facts.Denied, result.Case{Transport: "tcp", Outcome: bySize}, ""},
		{"mvapich", "4.1", facts.Denied, result.Case{Transport: "shm", Outcome: result.Outcome{Verdict: result.Fail, Failure: result.Launch}}, ""},
	} {
		v, err := version.Parse(c.version)
		check(t, err)
		r, err := recipes.Recipe(c.stack)
		check(t, err)
		conditions := tune.Job{
			Install: condition.Context{Version: v}, Span: recipe.OneHost,
			Hosts: []facts.Node{{Name: "n1", Facts: facts.Facts{CMA: &facts.CMA{Access: c.access}}}},
		}
		var findings Findings
		for range 2 {
			findings.ExplainUntuned([]result.Test{{Name: "pingpong", Cases: []result.Case{c.failure}}}, r, conditions)
		}
		if c.want == "" && len(findings) > 0 || c.want != "" && len(findings) != 1 {
			t.Errorf("%+v: got %+v", c, findings)
		} else if c.want != "" {
			f := findings[0]
			checkContains(t, f.ID+" "+f.Evidence+" "+f.Remedy, "cma-denied pingpong failed at 16384 bytes", "with "+c.want)
		}
	}
}
