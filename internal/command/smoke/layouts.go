package smoke

import (
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/portcheck"
)

// judgeLayouts adds the layout check, and makes one finding of a mismatch that the tests have named too.
// Where the caller works around it, the verdict stays that of the tests.
func judgeLayouts(c *result.MixedCell, workedAround bool) {
	var layouts result.Cell
	checkLayouts(&layouts, c.Prefix, c.AgainstPrefix)
	c.Checks = append(c.Checks, layouts.Checks...)
	if layouts.Verdict != result.Fail {
		return
	}
	if !workedAround {
		c.Verdict = result.Fail
	}
	i := slices.IndexFunc(c.Findings, func(f finding.Finding) bool { return f.ID == result.MismatchID })
	if i < 0 {
		c.Verdict, c.Findings = result.Fail, slices.Concat(layouts.Findings, c.Findings)
	} else if !workedAround {
		c.Findings[i].Severity = finding.Fatal
	}
}

// checkLayouts compares the wire structures of a mixed job's two installs, by their records alone.
func checkLayouts(c *result.Cell, prefix, otherPrefix string) {
	// An install that is not ours has no manifest, and so no record.
	mine, _ := install.ReadManifest(prefix)
	other, _ := install.ReadManifest(otherPrefix)
	for _, side := range []struct {
		prefix  string
		records []result.CheckRecord
	}{{prefix, mine.Checks}, {otherPrefix, other.Checks}} {
		if !slices.ContainsFunc(side.records, func(r result.CheckRecord) bool { return r.Name == result.LayoutCheck }) {
			c.Checks = append(c.Checks, result.Check{
				Name: result.LayoutCheck, Subject: "wire structures", Verdict: result.Skip,
				Detail: side.prefix + " has no record of them; mpiport build makes one, where the recipe has a layout check",
			})
			return
		}
	}
	for _, record := range mine.Checks {
		if record.Name == result.LayoutCheck {
			pipeline.ReportChecks(c, portcheck.CompareLayout(record, mine.Platform, other.Checks, other.Platform))
		}
	}
}
