package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

func title(c *result.Cell) string {
	title := strings.TrimSpace(c.Stack + " " + c.Version)
	if c.Platform != "" {
		title += " on " + c.Platform
	}
	return title
}

func writeUnsupported(w io.Writer, c *result.Cell) {
	fmt.Fprintf(w, "%s is unsupported (%s)\n  %s\n  %s\n", title(c), c.Unsupported.From, c.Unsupported.Why, c.Findings[0].Remedy)
}

// WritePlans prints each choice of each cell with its reason and its origin.
func (r Cells) WritePlans(w io.Writer) error {
	for i, c := range r.Cells {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if c.Unsupported != nil {
			writeUnsupported(w, c)
			continue
		}
		line := func(label, text string) { fmt.Fprintf(w, "  %-10s %s\n", label, text) }
		fmt.Fprintln(w, title(c))
		line("proven", proofs(c.Proven))
		if len(c.Proven) == 0 {
			line("", "  The whole build has not been run, so it may need flags or patches that this plan lacks.")
		}
		line("prefix", c.Prefix)
		for _, s := range c.Sources {
			line(s.Origin, s.URL)
			line("", "  sha256 "+s.SHA256)
		}
		for _, choice := range c.Choices {
			line(string(choice.Kind), strings.Join(choice.Values, " "))
			line("", fmt.Sprintf("  %s (%s)", strings.Join(strings.Fields(choice.Why), " "), choice.From))
			if len(choice.Because) > 0 {
				line("", "  because: "+strings.Join(choice.Because, "; "))
			}
		}
		for _, bug := range c.KnownBugs {
			label := "known bug"
			if bug.Sometimes {
				label = "may have"
			}
			line(label, result.ListText(bug.Cases))
			line("", fmt.Sprintf("  %s (%s)", strings.Join(strings.Fields(bug.Why), " "), bug.From))
		}
		for _, library := range c.Libraries {
			line(library.Name, library.Prefix)
			for _, patch := range library.Patches {
				line("", "  patch "+patch)
			}
			line("", "  configure "+shellescape.QuoteCommand(library.Configure))
		}
		line("command", "configure "+shellescape.QuoteCommand(c.Configure))
	}
	return nil
}

func proofs(proven []recipe.Proof) string {
	if len(proven) == 0 {
		return "nowhere: this version has not been built"
	}
	var places []string
	for _, proof := range proven {
		places = append(places, proof.Platform+" on "+Where(proof.Node, proof.Emulated))
	}
	return strings.Join(places, ", ")
}

// Where names a node, and says whether it was emulated.
func Where(node string, emulated bool) string {
	if emulated {
		return node + " (emulated)"
	}
	return cmp.Or(node, "-")
}

// Took is the time of a cell's build and tests.
func Took(c *result.Cell) string {
	return progress.Clock(time.Duration(c.Seconds * float64(time.Second)))
}

// WriteResults prints each cell's tests or failure, and then the table of verdicts.
func (r Cells) WriteResults(w io.Writer) error {
	rows := [][]string{{"STACK", "VERSION", "VERDICT", "RAN ON", "TIME", "PREFIX"}}
	for _, c := range r.Cells {
		rows = append(rows, []string{c.Stack, cmp.Or(c.Version, "-"), string(c.Verdict), Where(c.Node, c.Emulated), Took(c), cmp.Or(c.Prefix, "-")})
		switch {
		case c.Unsupported != nil:
			writeUnsupported(w, c)
		case c.Error != "":
			fmt.Fprintf(w, "%s: %s\n", title(c), c.Error)
			writeChecks(w, c.Checks)
			WriteTestFindings(w, FindingsBeyondError(c))
			writeFeatures(w, c.Features)
		case len(c.Tests)+len(c.Checks)+len(c.Features) > 0 || c.Package != "" || c.BuiltOn != "":
			fmt.Fprintln(w, title(c))
			writeChecks(w, c.Checks)
			WriteTests(w, c.Tests, len(c.Nodes) > 1)
			WriteTestFindings(w, c.Findings)
			writeFeatures(w, c.Features)
		default:
			continue
		}
		if c.BuiltOn != "" {
			fmt.Fprintln(w, "  built on", c.BuiltOn)
		}
		if c.Package != "" {
			fmt.Fprintln(w, "  package", c.Package)
		}
		fmt.Fprintln(w)
	}
	return table.Write(w, rows)
}

// FindingsBeyondError leaves out the findings that only repeat the cell's error.
func FindingsBeyondError(c *result.Cell) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f finding.Finding) bool { return f.ID == "build-failed" || f.Cause == c.Error })
}

// writeChecks writes a line for each port check, in the columns of the smoke tests.
func writeChecks(w io.Writer, checks []result.Check) {
	for _, c := range checks {
		verdict := string(c.Verdict)
		if c.Verdict == result.Fail {
			verdict = "FAIL"
		}
		fmt.Fprintf(w, "  %-13s %s  %s\n", c.Name, verdict, printable.Line(c.Subject+": "+c.Detail))
	}
}

func writeFeatures(w io.Writer, features []result.Feature) {
	for _, f := range features {
		fmt.Fprintf(w, "  feature %s: %s (%s)\n", f.Name, f.Verdict, f.Detail)
	}
}
