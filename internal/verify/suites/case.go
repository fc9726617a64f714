package suites

import (
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// Case is a result.Case with what only the run needs.
type Case struct {
	result.Case
	output []string
	ranks  []result.Rank
	// stoppedIn is the call in which a conformance test crashed or hung, if that is known.
	stoppedIn result.WrongCall
	// before holds the counters that have been read only once.
	before []result.Counter
}

func (c *Case) fail(failure result.Failure, reason string) {
	c.Verdict, c.Failure, c.Reason = result.Fail, failure, reason
}

func (c *Case) skip(reason string) { c.Verdict, c.Reason = result.Skip, reason }

func skipped(name, reason string) Case {
	c := Case{Case: result.Case{Name: name, Transport: launch.DefaultTransport.Name}}
	c.skip(reason)
	return c
}

// uncompiled is the case of a program that does not compile.
func uncompiled(name, reason string, failed *launch.CompileError) Case {
	c := Case{Case: result.Case{Name: name, Transport: launch.DefaultTransport.Name}, output: failed.Lines}
	c.fail(result.Launch, reason)
	c.Log = failed.Log
	return c
}

// attach tells a case, whose verdict is known, of the job that it came from.
func (c *Case) attach(end launch.Outcome, emulated bool) {
	if c.Log, c.Emulated = end.Log, emulated; c.Verdict == result.Fail {
		c.Rerun, c.Postmortem = end.Rerun, postmortem.Relevant(end.Postmortem, c.Failure)
	}
}
