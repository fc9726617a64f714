// Package testtext gives tests the text that a user would read of a result, to check and to show when they fail.
package testtext

import (
	"strings"

	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// Smoke is the tests, with their details, and the findings.
func Smoke(r result.Smoke) string {
	var out strings.Builder
	report.WriteTests(&out, r.Tests, true)
	report.WriteTestFindings(&out, r.Findings)
	return out.String()
}

// Postmortem is the backtraces and the core files.
func Postmortem(p *result.Postmortem) string { return strings.Join(report.PostmortemLines(p), "\n") }
