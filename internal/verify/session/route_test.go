package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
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
