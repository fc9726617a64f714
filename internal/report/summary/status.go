package summary

import (
	"path"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// states has none for an unsupported cell: GitHub cannot show a skip, and that must not look like a pass.
var states = map[runs.Outcome]github.State{
	runs.Pass: github.Success, runs.Built: github.Success, runs.KnownFailure: github.Success,
	runs.Fail: github.Failure, runs.UnexpectedPass: github.Failure, runs.NotRun: github.Error,
}

// Statuses has one for each cell, and names the cells that get none. Of a cell's results, as on several nodes, the worst counts.
func (s *Summary) Statuses() (statuses []github.Status, skipped []string) {
	for _, e := range s.WorstFirst() {
		outcome := string(e.Outcome)
		if e.Emulated {
			outcome += " (emulated)"
		}
		status := github.Status{Context: e.context(), State: states[e.Outcome], Description: outcome + ": " + e.Headline()}
		if status.State == "" {
			skipped = append(skipped, status.Context)
		} else if !slices.ContainsFunc(statuses, func(other github.Status) bool { return other.Context == status.Context }) {
			statuses = append(statuses, status)
		}
	}
	return statuses, skipped
}

// context depends on no other cell and on no machine, so that a later status replaces the right one.
func (e *Entry) context() string {
	var asked []string
	for _, choice := range e.Choices {
		if choice.Kind == result.ChoiceOption && choice.Asked() {
			asked = append(asked, " +"+strings.Join(choice.Values, ""))
		} else if choice.Kind == result.ChoiceLeftOut {
			asked = append(asked, " -"+path.Base(strings.Join(choice.Values, "")))
		}
	}
	for _, name := range result.OwnSource(e.Choices) {
		asked = append(asked, " +"+path.Base(name))
	}
	return oneLine("mpiport/" + e.Name() + strings.Join(slices.Sorted(slices.Values(asked)), ""))
}
