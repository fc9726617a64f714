// Package bisect finds the first revision of a stack that fails a test.
package bisect

import (
	"context"
)

// Revision is a release or a commit.
type Revision struct {
	// ID is the version, or the commit's full hash.
	ID string `json:"revision"`
	// Subject is a commit's first line.
	Subject string `json:"subject,omitempty"`
}

const shortHash = 12

// Short is the ID, of a hash only the start.
func (r Revision) Short() string {
	if len(r.ID) >= 40 {
		return r.ID[:shortHash]
	}
	return r.ID
}

func (r Revision) String() string {
	if r.Subject == "" {
		return r.Short()
	}
	return r.Short() + " (" + r.Subject + ")"
}

// Verdict is what became of one revision.
type Verdict string

// The verdicts.
const (
	Good Verdict = "good"
	Bad  Verdict = "bad"
	Skip Verdict = "skip"
)

// Judge tests a revision. An error ends the search.
type Judge func(Revision) (Verdict, error)

// History is the revisions from a good one to a bad one.
type History interface {
	Ends() (good, bad Revision)
	// Search takes the ends as they are said to be. scratch is a directory that it may fill.
	Search(ctx context.Context, scratch string, judge Judge) (Narrowed, error)
}

// Narrowed is where a search ended.
type Narrowed struct {
	// Good holds the newest good revisions: one, unless branches merge.
	Good []Revision
	// Suspects are those that may be the first bad one, oldest first. The last is bad, and the others were skipped.
	Suspects []Revision
}
