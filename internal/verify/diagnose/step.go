package diagnose

import (
	"context"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/rule"
	"github.com/mpiport/mpiport/internal/result"
)

// FailedStep names the causes that a build step's logs show. It leaves out that the step failed, which the caller knows.
func (r *Rules) FailedStep(ctx context.Context, step *result.StepError, known Known) []finding.Finding {
	var logs []*Log
	for _, path := range []string{step.Log, step.ConfigLog} {
		if log, err := r.ReadFile(ctx, path); err == nil {
			logs = append(logs, log)
		}
	}
	known.Failed = true
	var causes []finding.Finding
	for _, f := range Explain(logs, known).Findings {
		if isFatal(f) && f.Confidence != rule.Effect {
			causes = append(causes, f.Cited())
		}
	}
	return causes
}
