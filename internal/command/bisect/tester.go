package bisect

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/result"
)

// Tester builds and tests revisions.
type Tester interface {
	// Key changes whenever the revision would be built differently.
	Key(ctx context.Context, r Revision) (string, error)
	// Open builds the revision if need be, and readies its tests. An error that is no *Untestable ends the bisect.
	Open(ctx context.Context, r Revision) (*Trial, error)
}

// Trial is a revision that is ready to be tested.
type Trial struct {
	Place
	Built bool
	// Round runs the tests once. Its errors are the node's, and no verdict.
	Round func(ctx context.Context) (result.Smoke, error)
	Close func()
}

// Untestable is a revision that can be neither good nor bad.
type Untestable struct {
	Err error
	Log string
	// Lasting says that its source is at fault, so that there is no use in trying again.
	Lasting bool
}

func (u *Untestable) Error() string { return u.Err.Error() }

func (u *Untestable) Unwrap() error { return u.Err }

// failure is what went wrong in a round. It is nil for one that passed.
func failure(res result.Smoke) (*result.Outcome, error) {
	if res.Passed() {
		return nil, nil
	}
	if i := slices.IndexFunc(res.Tests, func(t result.Test) bool { return t.Verdict == result.Fail }); i >= 0 {
		outcome := res.Tests[i].Outcome
		outcome.Reason = describe(res.Tests[i])
		return &outcome, nil
	}
	if i := slices.IndexFunc(res.Findings, func(f finding.Finding) bool { return f.Severity == finding.Fatal }); i >= 0 {
		return &result.Outcome{Reason: res.Findings[i].Cause}, nil
	}
	reason := "no test could run"
	if len(res.Tests) > 0 {
		reason += ": " + res.Tests[0].Reason
	}
	return nil, &Untestable{Err: errors.New(reason)}
}

func describe(t result.Test) string {
	text := t.Name + ": " + string(t.Failure)
	if t.FirstBadBytes != nil {
		text += " at " + strconv.Itoa(*t.FirstBadBytes) + " bytes"
	}
	return text + ": " + t.Reason
}
