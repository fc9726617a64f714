package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/table"
	"github.com/mpiport/mpiport/internal/result"
)

// MixedCells is the report of smoke --against.
type MixedCells struct {
	Schema int          `json:"schema"`
	Cells  []*MixedCell `json:"cells"`
}

// MixedCell is one stack in one job across two platforms. The Cell describes the first.
type MixedCell struct {
	*Cell
	Mixing
}

// Mixing is what a mixed job adds to a cell.
type Mixing struct {
	Against        string             `json:"against"`
	AgainstPrefix  string             `json:"against_prefix"`
	AgainstPatches []string           `json:"against_patches"`
	Directions     []result.Direction `json:"directions"`
	// UnsupportedTypes differ in size between the two.
	UnsupportedTypes []result.TypeSizes `json:"unsupported_types"`
}

// Failed reports whether a job failed or could not be had.
func (r MixedCells) Failed() bool {
	return slices.ContainsFunc(r.Cells, func(c *MixedCell) bool { return c.Verdict != result.Pass })
}

// WriteResults prints each direction's tests, and then the table of verdicts.
func (r MixedCells) WriteResults(w io.Writer) error {
	rows := [][]string{{"STACK", "VERSION", "PLATFORM", "AGAINST", "VERDICT", "RAN ON", "TIME"}}
	for _, c := range r.Cells {
		took := progress.Clock(time.Duration(c.Seconds * float64(time.Second)))
		rows = append(rows, []string{c.Stack, c.Version, c.Platform, c.Against, string(c.Verdict), Where(c.Node, c.Emulated), took})
		titled := *c.Cell
		titled.Platform += " against " + c.Against
		switch {
		case c.Unsupported != nil:
			titled.writeUnsupported(w)
		case c.Error != "":
			fmt.Fprintf(w, "%s: %s\n", titled.title(), c.Error)
		default:
			fmt.Fprintln(w, titled.title())
			c.writeJob(w)
		}
		fmt.Fprintln(w)
	}
	return table.Write(w, rows)
}

func (c *MixedCell) writeJob(w io.Writer) {
	fmt.Fprintf(w, "  %-12s %s\n  %-12s %s\n", c.Platform, c.Prefix, c.Against, cmp.Or(c.AgainstPrefix, "-"))
	for _, t := range c.UnsupportedTypes {
		fmt.Fprintf(w, "  %-12s %s, of %d and %d bytes: %s\n", result.Unsupported, t.CType, t.Bytes, t.AgainstBytes, strings.Join(t.Datatypes, ", "))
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
