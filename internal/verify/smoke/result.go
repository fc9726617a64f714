package smoke

import "github.com/mpiport/mpiport/internal/result"

// Case is a result.Case with what only the run needs.
type Case struct {
	result.Case
	output []string
	ranks  []result.Rank
	// before holds the counters that have been read only once.
	before []result.Counter
}

func (c *Case) fail(failure result.Failure, reason string) {
	c.Verdict, c.Failure, c.Reason = result.Fail, failure, reason
}

func (c *Case) skip(reason string) { c.Verdict, c.Reason = result.Skip, reason }
