package summary

import (
	"github.com/mpiport/mpiport/internal/github"
	"github.com/mpiport/mpiport/internal/runs"
)

// states has none for an unsupported cell: GitHub cannot show a skip, and that must not look like a pass.
var states = map[runs.Outcome]github.State{
	runs.Pass: github.Success, runs.Built: github.Success, runs.KnownFailure: github.Success,
	runs.Fail: github.Failure, runs.UnexpectedPass: github.Failure, runs.NotRun: github.Error,
}

// Status is a cell's commit status, if it has one.
func (e *Entry) Status() (status github.Status, has bool) {
	outcome := string(e.Outcome)
	if e.Emulated {
		outcome += " (emulated)"
	}
	status = github.Status{Context: "mpiport/" + oneLine(e.Label), Description: outcome + ": " + e.Headline()}
	status.State, has = states[e.Outcome]
	return status, has
}
