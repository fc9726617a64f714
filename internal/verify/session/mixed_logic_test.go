package session

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

func wideAndNarrow() [2]Side {
	return [2]Side{{Platform: "x86_64", RunsOn: []string{"x86_64"}}, {Platform: "i686", RunsOn: []string{"i686", "x86_64"}}}
}

// compilingJob has the two real compilers, and a stand-in for mpi.h.
func compilingJob(t *testing.T, files map[string]string) (*mixedJob, string) {
	t.Helper()
	files["mpi.h"] = "#pragma once\n#define MPI_VERSION 2\ntypedef long MPI_Aint;\ntypedef long long MPI_Offset;\n#define MPI_LONG 1\n"
	dir := writeFiles(t, files)
	m := &mixedJob{MixedRequest: MixedRequest{Sides: wideAndNarrow()}}
	for i, side := range m.Sides {
		cc := launch.Compiler{Command: []string{testenv.Need(t, side.Platform+"-linux-gnu-gcc"), "-I" + dir}}
		m.sessions[i] = &Session{bed: &launch.Testbed{Config: launch.Config{WorkDir: t.TempDir()}}, tests: &suites.Runner{Compiler: cc}}
	}
	return m, dir
}

func TestMixedTypes(t *testing.T) {
	m, dir := compilingJob(t, map[string]string{
		"counter.h": "#define COUNTER MPI_LONG\n",
		"uses.c":    "#include <mpi.h>\n#include \"counter.h\"\nint a = COUNTER;\nint b = MPI_AINT;\n",
		"clean.c":   "#include <mpi.h>\n// MPI_LONG\nchar *a = \"MPI_LONG\";\n#if 0\nMPI_LONG\n#endif\nint b = MPI_LONG_LONG;\n",
	})
	sizes := must(m.measureTypes(t.Context()))(t)
	var got []string
	for _, c := range sizes.differing() {
		got = append(got, fmt.Sprint(c.CType, " ", c.Bytes, c.AgainstBytes))
	}
	if want := "long 8 4, long double 16 12, MPI_Aint 8 4"; strings.Join(got, ", ") != want || !sizes.pointersDiffer() {
		t.Errorf("got %q, want %q", got, want)
	}

	m.Program = filepath.Join(dir, "clean.c")
	if refusal := must(m.refuseProgram(t.Context(), sizes.differing()))(t); refusal != nil {
		t.Errorf("refused: %+v", refusal)
	}
	m.Program = filepath.Join(dir, "uses.c")
	checkContains(t, fmt.Sprint(must(m.refuseProgram(t.Context(), sizes.differing()))(t)), "uses MPI_AINT and MPI_LONG, whose", "uses.c:3")
}

func TestMixedFindings(t *testing.T) {
	const variable = "OMPI_MCA_btl_tcp_flags"
	r := must(shipped(t).Recipe("openmpi"))(t)
	patched, unpatched := []string{r.Mixed.Faults[0].Patch}, []string{}
	crashAt := func(bytes int) result.Outcome {
		return result.Outcome{Verdict: result.Fail, Failure: result.Crash, FirstBadBytes: &bytes}
	}
	for name, c := range map[string]struct {
		patches    []string
		outcome    result.Outcome
		workaround string
		severity   finding.Severity
		says       string
	}{
		"unpatched":             {unpatched, crashAt(65481), "", finding.Fatal, "crash at 65481 bytes; openmpi/heterogeneous.patch is missing on x86_64 and i686"},
		"a vendor's":            {nil, crashAt(1 << 20), "", finding.Fatal, "run with " + variable + "=send,"},
		"worked around":         {nil, result.Outcome{Verdict: result.Pass}, "send", finding.Harmless, "ran with " + variable + "=send,"},
		"unpatched, not shown":  {unpatched, result.Outcome{Verdict: result.Pass}, "", finding.Harmless, "no test showed"},
		"patched":               {patched, crashAt(65481), "", "", ""},
		"a vendor's, too small": {nil, crashAt(8), "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if c.workaround != "" {
				t.Setenv(variable, c.workaround)
			}
			bed := &launch.Testbed{Config: launch.Config{Install: install.Install{Recipe: r}}}
			bed.Conditions.Install.Version = r.Releases[0].Version
			m := &mixedJob{MixedRequest: MixedRequest{Sides: wideAndNarrow()}, sessions: [2]*Session{{bed: bed}}}
			m.Sides[0].Patches, m.Sides[1].Patches = c.patches, c.patches
			faults := m.faultsFor(typeTable{{CType: pointerType, Bytes: 8, AgainstBytes: 4}})
			var got finding.Finding
			if found := faults.findings([]result.Direction{{Tests: []result.Test{{Name: "pingpong", Outcome: c.outcome}}}}); found != nil {
				got = found[0]
			}
			if got.Severity != c.severity || faults.workaround()[variable] != c.workaround {
				t.Errorf("got %+v, with %v", got, faults.workaround())
			}
			checkContains(t, got.Evidence+got.Remedy, c.says)
		})
	}
}

func TestMixedKeepsTheWorseDirection(t *testing.T) {
	pass := result.Smoke{Env: map[string]string{}, Tests: []result.Test{{Name: "ring", Outcome: result.Outcome{Verdict: result.Pass}, Cases: make([]result.Case, 1)}}}
	hang := result.Smoke{Env: map[string]string{}, Tests: []result.Test{{Name: "ring", Outcome: result.Outcome{Verdict: result.Fail, Failure: result.Hang}, Cases: make([]result.Case, 1)}}}
	for _, results := range [][2]result.Smoke{{pass, hang}, {hang, pass}} {
		if merged := mergeDirections(results); merged.Passed() || merged.Tests[0].Failure != result.Hang || len(merged.Tests[0].Cases) != 2 {
			t.Errorf("got %+v", merged)
		}
	}
}
