package upstream

import (
	"fmt"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// output is what a program has said of itself. One that is not listed speaks by its status alone.
type output struct {
	suite          *recipe.TestSuite
	listed, passed bool
	// failed words the errors that it counted.
	failed string
}

func (o *output) line(text string) (expected bool) {
	if !o.listed {
		return false
	}
	if groups, found := o.suite.Failed.Find(text); found {
		o.failed = fmt.Sprintf("it found %s errors", groups[0])
	}
	_, expected = o.suite.Passed.Find(text)
	o.passed = o.passed || expected
	return expected
}

// judge amends a result, which has passed if the job ended with status 0.
func (o *output) judge(c testCase, r *Result, end launch.Outcome) {
	switch {
	case o.failed != "":
		r.fail(result.Corrupt, o.failed)
	case end.Stalled > 0:
	case !o.listed && end.Exit.Code == automakeSkip:
		r.Verdict, r.Reason = result.Skip, "the program says that it does not apply here"
	case c.mustFail && end.Clean():
		r.fail(result.Corrupt, "the job must end with a status other than 0, and did not")
	case !c.mustFail && !end.Clean():
	case !c.silent && !o.passed:
		r.fail(result.Crash, "it ended without saying that it passed")
	default:
		if r.Verdict, r.Reason = result.Pass, ""; !c.silent && len(r.Output) > 0 {
			r.Note = "it passed, but the job also printed: " + r.Output[0]
		}
	}
	if r.Verdict != result.Fail {
		r.dropFailure()
	}
	r.Postmortem = postmortem.Relevant(r.Postmortem, r.Failure)
}

func (r *Result) dropFailure() {
	r.Failure, r.Rerun, r.Postmortem, r.Hosts, r.Output = "", "", nil, nil, nil
}
