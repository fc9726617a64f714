package smoke

import (
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install"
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
