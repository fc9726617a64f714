package pipeline

import (
	"errors"
	"slices"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/portcheck"
)

// Report gives the cells as JSON has them.
func Report(cells []*Cell) report.Cells {
	r := report.Cells{Schema: result.Schema, Cells: []*result.Cell{}}
	for _, c := range cells {
		r.Cells = append(r.Cells, c.Report())
	}
	return r
}

// Report is the cell as it stands.
func (c *Cell) Report() *result.Cell {
	r := result.NewCell(c.PlatformName(), c.Install.Recipe.Name, c.Install.Version.String(), "")
	if c.Plan != nil {
		r = c.Plan.Cell(c.Slot.Prefix)
	}
	if m := c.found; m != nil {
		r.Options, r.Configure, r.Choices, r.Patches = m.Options, m.Configure, m.Choices, m.PatchNames()
	}
	r.Verdict, r.Logs, r.Seconds = c.verdict(), c.Logs, c.seconds
	if r.Verdict != result.Planned {
		r.Prefix = c.Install.Prefix
	}
	if c.built != nil {
		r.BuiltBecause, r.Steps = append(r.BuiltBecause, c.built.Reasons...), append(r.Steps, c.built.Steps...)
	}
	if t := c.tested; t != nil {
		r.Node, r.Emulated, r.Nodes = t.node, t.emulated, t.hosts
		r.Steps, r.Seconds = append(r.Steps, result.Step{Name: "smoke", Seconds: t.seconds}), r.Seconds+t.seconds
		if t.smoke != nil {
			r.Smoke = *t.smoke
		}
	}
	r.Features = append(r.Features, c.features...)
	r.Findings = append([]finding.Finding{}, slices.Concat(c.missing, r.Findings, c.notes)...)
	if _, explained := errors.AsType[cannotRun](c.failure); explained {
		r.Error = c.failure.Error()
	} else if c.failure != nil {
		r.Fail(c.failureID, c.failure)
	}
	ReportChecks(r, c.checks...)
	return r
}

// ReportChecks adds port checks to a report, and a finding for each that has failed.
func ReportChecks(r *result.Cell, records ...result.CheckRecord) {
	for _, record := range records {
		r.Checks = append(r.Checks, record.Check)
		if record.Verdict == result.Fail {
			r.Verdict, r.Findings = result.Fail, append(r.Findings, portcheck.Finding(record))
		}
	}
}

func secondsSince(start time.Time) float64 {
	return time.Since(start).Round(time.Millisecond).Seconds()
}
