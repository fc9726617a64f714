package patchcheck

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/table"
)

// Report is what patch check prints.
type Report struct {
	Schema  int      `json:"schema"`
	Results []Result `json:"results"`
}

func (r Result) failed() bool { return r.Wanted && r.Status != Applies }

// Failed reports whether a patch was not seen to apply to a version that it is for.
func (r Report) Failed() bool { return slices.ContainsFunc(r.Results, Result.failed) }

// WriteText prints a row for each patch and version, and then the reason for each failure.
func (r Report) WriteText(w io.Writer) error {
	if len(r.Results) == 0 {
		_, err := fmt.Fprintln(w, "there are no patches to check")
		return err
	}
	rows := [][]string{{"PATCH", "VERSION", "STATUS", "NOTE"}}
	var reasons []string
	for _, result := range slices.SortedStableFunc(slices.Values(r.Results), func(a, b Result) int { return strings.Compare(a.Patch, b.Patch) }) {
		rows = append(rows, []string{result.Patch, result.Stack + "@" + result.Version, string(result.Status), result.note()})
		reason := "\n" + result.Stack + " " + result.Version + ": " + result.Reason + "\n"
		if result.Status == Unreadable {
			reason = "\n" + result.Reason + "\n"
		}
		if result.failed() && result.Reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	if err := table.Write(w, rows); err != nil {
		return err
	}
	_, err := io.WriteString(w, strings.Join(reasons, ""))
	return err
}

func (r Result) note() string {
	switch {
	case !r.Wanted:
		return "not for this version"
	case r.Status == Upstream:
		return "FAIL: narrow its Versions: line"
	case r.Status == NoSource:
		return "FAIL: not checked"
	case r.Status == Conflicts, r.Status == Unreadable:
		return "FAIL"
	case !r.Listed:
		return "not listed"
	}
	return ""
}
