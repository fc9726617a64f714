package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/result"
)

// MixedCells is the report of smoke --against.
type MixedCells struct {
	Schema int                 `json:"schema"`
	Cells  []*result.MixedCell `json:"cells"`
}

// Failed reports whether a job failed or could not be had.
func (r MixedCells) Failed() bool {
	return slices.ContainsFunc(r.Cells, func(c *result.MixedCell) bool { return c.Verdict != result.Pass })
}

// WriteResults prints each direction's tests, and then the table of verdicts.
func (r MixedCells) WriteResults(w io.Writer) error {
	rows := [][]string{{"STACK", "VERSION", "PLATFORM", "AGAINST", "VERDICT", "RAN ON", "TIME"}}
	for _, c := range r.Cells {
		rows = append(rows, []string{c.Stack, c.Version, c.Platform, c.Against, string(c.Verdict), Where(c.Node, c.Emulated), Took(c.Cell)})
		titled := new(*c.Cell)
		titled.Platform += " against " + c.Against
		switch {
		case c.Unsupported != nil:
			writeUnsupported(w, titled)
		case c.Error != "":
			fmt.Fprintf(w, "%s: %s\n", title(titled), c.Error)
		default:
			fmt.Fprintln(w, title(titled))
			writeJob(w, c)
		}
		fmt.Fprintln(w)
	}
	return table.Write(w, rows)
}

func writeJob(w io.Writer, c *result.MixedCell) {
	fmt.Fprintf(w, "  %-13s %s\n  %-12s %s\n", c.Platform, c.Prefix, c.Against, cmp.Or(c.AgainstPrefix, "-"))
	for _, t := range c.UnsupportedTypes {
		fmt.Fprintf(w, "  %-13s %s, of %d and %d bytes: %s\n", result.Unsupported, t.CType, t.Bytes, t.AgainstBytes, strings.Join(t.Datatypes, ", "))
	}
	writeChecks(w, c.Checks)
	if len(c.Directions) == 0 {
		WriteTests(w, c.Tests, true)
	}
	for _, d := range c.Directions {
		fmt.Fprintf(w, "%s (rank 0 is %s, on %s; the last rank is %s, on %s)\n", d, d.From, d.FromHosts[0], d.To, d.ToHosts[len(d.ToHosts)-1])
		WriteTests(w, d.Tests, true)
	}
	if len(c.Findings) > 0 {
		fmt.Fprintln(w, "findings")
		WriteTestFindings(w, c.Findings)
	}
}
