package smoke

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/dev/testhome"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

func installWithHeaderOf(t *testing.T, bytes int64) string {
	t.Helper()
	v, _ := version.Parse("1.0")
	dir, record := t.TempDir(), result.CheckRecord{Types: []result.TypeLayout{{Name: "header", Size: bytes}}}
	record.Name, record.Verdict = result.LayoutCheck, result.Pass
	if err := fsutil.WriteJSON(filepath.Join(dir, install.ManifestName), install.Manifest{Schema: 1, Version: v, Checks: []result.CheckRecord{record}}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLayoutsOfAMixedJobThatPassed(t *testing.T) {
	named := finding.Finding{ID: result.MismatchID, Severity: finding.Harmless}
	for name, c := range map[string]struct {
		bytes        int64
		findings     []finding.Finding
		workedAround bool
		verdict      result.Verdict
		severity     finding.Severity
	}{
		"alike":            {56, []finding.Finding{named}, false, result.Pass, finding.Harmless},
		"a known fault":    {52, []finding.Finding{named}, false, result.Fail, finding.Fatal},
		"worked around":    {52, []finding.Finding{named}, true, result.Pass, finding.Harmless},
		"an unknown fault": {52, nil, false, result.Fail, finding.Fatal},
	} {
		cell := result.MixedCell{Cell: &result.Cell{Verdict: result.Pass, Prefix: installWithHeaderOf(t, 56)}, Mixing: result.Mixing{AgainstPrefix: installWithHeaderOf(t, c.bytes)}}
		cell.Findings = c.findings
		judgeLayouts(&cell, c.workedAround)
		if len(cell.Checks) != 1 || cell.Verdict != c.verdict || len(cell.Findings) != 1 || cell.Findings[0].Severity != c.severity {
			t.Errorf("%s: %s, with %+v and %+v", name, cell.Verdict, cell.Checks, cell.Findings)
		}
	}
}

func TestAMixedJobThatCannotRunBuildsAndOpensNothing(t *testing.T) {
	w := testhome.Open(t, nil)
	w.OpenNode = func(context.Context, nodespec.Spec, node.Options) (node.Node, error) {
		t.Error("a node was opened")
		return nil, errors.New("no node")
	}
	mix := func(against, on string, stacks ...string) (report.MixedCells, error) {
		q := testhome.Query(stacks...)
		q.Platform, q.With = "x86_64", []string{"heterogeneous"}
		return runMixed(t.Context(), w, q, otherSide{Platform: against}, pipeline.Tests{Spec: nodespec.MustParse(on)})
	}
	r, err := mix("i686", "", "tiny", "mpich")
	if err != nil || len(r.Cells) != 2 {
		t.Fatalf("%d cells, %v", len(r.Cells), err)
	}
	for _, c := range r.Cells {
		if c.Verdict != result.Unsupported || c.Against != "i686" || !strings.Contains(c.Findings[0].Remedy, "--stack openmpi@") {
			t.Errorf("%s: %s against %s, with %+v", c.Stack, c.Verdict, c.Against, c.Findings)
		}
	}
	for _, c := range []struct{ against, on, want string }{{"x86_64", "", "is the platform under test"}, {"i686", "vm", "a mixed job needs two"}} {
		if r, err := mix(c.against, c.on, "openmpi@4.1.4"); !usage.Is(err) || len(r.Cells) > 0 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %d cells, %v", c, len(r.Cells), err)
		}
	}
	if fsutil.Exists(w.Home.Installs()) {
		t.Error("a build was begun")
	}
}

func TestAMixedJobWhoseSideDoesNotBuildHasThatBuildsFailure(t *testing.T) {
	w := testhome.Open(t, nil)
	w.OpenNode = nil                     // a job that is not built needs none
	q := testhome.Query("openmpi@4.1.4") // the mirror has no such tarball
	q.Platform, q.With = "x86_64", []string{"heterogeneous"}
	r, err := runMixed(t.Context(), w, q, otherSide{Platform: "i686"}, pipeline.Tests{Spec: nodespec.MustParse("ssh:n1,n2")})
	if err != nil || len(r.Cells) != 1 {
		t.Fatalf("%d cells, %v", len(r.Cells), err)
	}
	if c := r.Cells[0]; c.Verdict != result.Fail || !strings.HasPrefix(c.Error, "the build for x86_64: ") || c.Node != "" {
		t.Errorf("%s on %q: %s", c.Verdict, c.Node, c.Error)
	}
}
