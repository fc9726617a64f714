// Package report is what commands print: one form for JSON, and one for people.
package report

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/mpiport/mpiport/internal/result"
)

// Cells is the report of plan, build and smoke.
type Cells struct {
	Schema int            `json:"schema"`
	Cells  []*result.Cell `json:"cells"`
}

// Failed reports whether a cell failed or could not be built at all.
func (r Cells) Failed() bool {
	return slices.ContainsFunc(r.Cells, func(c *result.Cell) bool { return c.Verdict == result.Fail || c.Verdict == result.Unsupported })
}

// WriteJSON prints a report.
func WriteJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
