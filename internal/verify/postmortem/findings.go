package postmortem

import (
	"slices"

	"github.com/mpiport/mpiport/finding"
)

// LauncherMismatch is the id of the finding that a launcher and an MPI library do not belong together.
const LauncherMismatch = "launcher-mismatch"

// Findings are those of a run so far.
type Findings []finding.Finding

// Add keeps the first finding of each id and cause.
func (fs *Findings) Add(more ...finding.Finding) {
	for _, f := range more {
		if !slices.ContainsFunc(*fs, func(known finding.Finding) bool { return known.ID == f.ID && known.Cause == f.Cause }) {
			*fs = append(*fs, f)
		}
	}
}

// Replace puts a finding first, in place of all that have its id.
func (fs *Findings) Replace(f finding.Finding) {
	*fs = slices.Insert(slices.DeleteFunc(*fs, func(known finding.Finding) bool { return known.ID == f.ID }), 0, f)
}

// WorstFirst returns a copy sorted by severity, which is never nil.
func WorstFirst(findings []finding.Finding) []finding.Finding {
	order := []finding.Severity{finding.Fatal, finding.Known, finding.Slow, finding.Harmless}
	sorted := append([]finding.Finding{}, findings...)
	slices.SortStableFunc(sorted, func(a, b finding.Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return sorted
}
