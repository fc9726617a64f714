package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func oneLine(text string) string { return printable.Line(strings.Join(strings.Fields(text), " ")) }

// Tally counts the outcomes, as in "2 fail, 11 pass".
func (s *Summary) Tally() string {
	counts := map[runs.Outcome]int{}
	for _, e := range s.Cells {
		counts[e.Outcome]++
	}
	var parts []string
	for _, outcome := range runs.Outcomes {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	if s.probeFailed() {
		parts = append(parts, "a probe failed")
	} else if len(parts) == 0 && len(s.Nodes) > 0 {
		parts = append(parts, fmt.Sprintf("%d probed", len(s.Nodes)))
	}
	tally := cmp.Or(strings.Join(parts, ", "), "no cells")
	if len(s.MissingShards) > 0 {
		tally += "; no run of shard " + oneLine(strings.Join(s.MissingShards, ", "))
	}
	return tally
}

// Where names the node, and says whether it was emulated.
func (e *Entry) Where() string { return report.Where(e.Node, e.Emulated) }

// Took is the time of the build and the tests.
func (e *Entry) Took() string { return report.Took(&e.Cell.Cell) }

// Headline says in one line what became of a cell.
func (e *Entry) Headline() string {
	switch e.Outcome {
	case runs.Unsupported:
		if e.Unsupported != nil {
			return oneLine(e.Unsupported.Why)
		}
		return oneLine(e.Error)
	case runs.NotRun:
		return oneLine(cmp.Or(e.Error, "no run has a result for it"))
	case runs.Built:
		return "built, and not tested"
	case runs.UnexpectedPass:
		if i := slices.IndexFunc(e.Known, func(k result.Known) bool { return k.Passed }); i >= 0 {
			return oneLine("the known failure at " + e.Known[i].From + " did not show; remove it, or mark it intermittent")
		}
	case runs.KnownFailure:
		if len(e.Known) > 0 {
			return oneLine(e.fault() + "; known: " + e.Known[0].Why)
		}
	case runs.Pass:
		counts := map[result.Verdict]int{}
		for _, test := range e.Tests {
			counts[test.Verdict]++
		}
		return strings.TrimSuffix(fmt.Sprintf("%d of %d tests passed, %d skipped", counts[result.Pass], len(e.Tests), counts[result.Skip]), ", 0 skipped")
	}
	return oneLine(e.fault())
}

func (e *Entry) fault() string {
	var cause string
	findings := report.FindingsBeyondError(&e.Cell.Cell)
	if i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Fatal }); i >= 0 {
		cause = " [" + findings[i].ID + "]"
	}
	if e.FailedStep != nil {
		return e.FailedStep.Step + " failed" + cause
	}
	if i := slices.IndexFunc(e.Tests, func(t result.Test) bool { return t.Verdict == result.Fail }); i >= 0 {
		return e.Tests[i].Name + ": " + report.TestHeadline(e.Tests[i]) + cause
	}
	if i := slices.IndexFunc(e.Checks, func(c result.Check) bool { return c.Verdict == result.Fail }); i >= 0 {
		return "the " + string(e.Checks[i].Name) + " check of " + e.Checks[i].Subject + " failed" + cause
	}
	return cmp.Or(e.Error, "failed") + cause
}

// Part is a step, a check, a feature or a test of a cell.
type Part struct {
	Name    string
	Verdict result.Verdict
	// Detail is one line. Evidence, for a failure, has the log's error lines.
	Detail, Evidence string
	// Kind is the class of a failure.
	Kind    string
	Seconds float64
}

// Parts lists all that has a verdict. A failed cell has a part that failed, and one that was not tested a skipped one.
func (e *Entry) Parts() (parts []Part) {
	if step := e.FailedStep; step != nil {
		evidence := strings.Join(slices.Concat(step.Lines, step.ConfigLogLines, []string{"log: " + step.Log}), "\n")
		parts = append(parts, Part{Name: step.Step, Verdict: result.Fail, Detail: step.Status, Evidence: evidence, Kind: "build"})
	}
	for _, check := range e.Checks {
		name := strings.TrimSuffix(string(check.Name)+" "+check.Subject+" against "+check.Against, " against ")
		parts = append(parts, Part{Name: name, Verdict: check.Verdict, Detail: check.Detail, Kind: "check"})
	}
	for _, feature := range e.Features {
		parts = append(parts, Part{Name: "feature " + feature.Name, Verdict: feature.Verdict, Detail: feature.Detail, Kind: "feature"})
	}
	for _, test := range e.Tests {
		parts = append(parts, partOf(test))
	}
	switch failed := slices.ContainsFunc(parts, func(p Part) bool { return p.Verdict == result.Fail }); {
	case e.Verdict == result.Fail && !failed:
		parts = append(parts, Part{Name: "cell", Verdict: result.Fail, Detail: oneLine(e.fault()), Evidence: e.Error, Kind: "error"})
	case e.Verdict != result.Fail && len(e.Tests) == 0:
		parts = append(parts, Part{Name: "tests", Verdict: result.Skip, Detail: e.Headline()})
	}
	return parts
}

func partOf(test result.Test) Part {
	p := Part{Name: test.Name, Verdict: test.Verdict, Detail: report.TestHeadline(test), Kind: string(test.Failure)}
	for _, c := range test.Cases {
		p.Seconds += c.Seconds
	}
	if test.Verdict == result.Fail {
		var text strings.Builder
		report.WriteTests(&text, []result.Test{test}, false)
		_, below, _ := strings.Cut(text.String(), "\n")
		p.Evidence = strings.TrimSpace(strings.ReplaceAll("\n"+below, "\n      ", "\n"))
	}
	return p
}

// evidence words the failed parts and the findings, as lines of plain text.
func (e *Entry) evidence() string {
	var text strings.Builder
	for _, p := range e.Parts() {
		if p.Verdict == result.Fail {
			fmt.Fprintf(&text, "  %s: %s\n", p.Name, p.Detail)
			for line := range strings.Lines(p.Evidence) {
				fmt.Fprintf(&text, "      %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
	}
	report.WriteTestFindings(&text, report.FindingsBeyondError(&e.Cell.Cell))
	return text.String()
}

// Grid is the platform × stack table.
type Grid struct {
	Stacks []string
	Rows   []GridRow
}

// GridRow has, for each stack, a platform's results.
type GridRow struct {
	Platform string
	Slots    [][]*Entry
}

// Grid lays the cells out.
func (s *Summary) Grid() (g Grid) {
	for _, e := range s.Cells {
		g.Stacks = append(g.Stacks, e.Stack)
	}
	g.Stacks = slices.Compact(slices.Sorted(slices.Values(g.Stacks)))
	for i, e := range s.Cells {
		if i == 0 || s.Cells[i-1].Platform != e.Platform {
			g.Rows = append(g.Rows, GridRow{cmp.Or(e.Platform, "unknown"), make([][]*Entry, len(g.Stacks))})
		}
		slot := &g.Rows[len(g.Rows)-1].Slots[slices.Index(g.Stacks, e.Stack)]
		*slot = append(*slot, e)
	}
	return g
}

// InGrid is the label, less what the row and the column say.
func (e *Entry) InGrid() string {
	text := e.Version + strings.TrimPrefix(e.Label, e.Name())
	if e.Mixing != nil {
		text += " against " + e.Against
	}
	return text
}
