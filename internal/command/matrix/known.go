package matrix

import (
	"slices"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
	"github.com/mpiport/mpiport/internal/verify/session"
)

const features = "features"

// buildSteps are those whose failure can be the port's. A source that cannot be fetched says nothing of it.
var buildSteps = []string{"patch", "configure", "make", "install"}

func checkKnownFailures(p *plan.Plan) error {
	valid := slices.Concat(buildSteps, result.TestNames(), []string{features, string(result.FenceCheck), string(result.CounterCheck), string(result.LayoutCheck)})
	for _, own := range p.Recipe.OwnTests {
		valid = append(valid, own.Name)
	}
	for _, known := range slices.Concat(p.Recipe.KnownFailures, p.Platform.Stacks[p.Recipe.Name].KnownFailures) {
		for _, name := range known.Fails {
			if !slices.Contains(valid, name) {
				return known.Pos.Key("fails").Errorf("%s", usage.Unknown("step, check or test", name, valid))
			}
		}
	}
	return nil
}

// judge sets the outcome of a cell that has run with these options.
func judge(c *runs.Cell, options session.Options) {
	failed, passed := parts(&c.Cell)
	for _, name := range failed {
		if !slices.ContainsFunc(c.Known, func(k result.Known) bool { return len(k.Fails) == 0 || slices.Contains(k.Fails, name) }) {
			return
		}
	}
	if c.Verdict == result.Fail {
		if len(failed) == 0 || neverTried(&c.Cell) {
			return
		}
		c.Outcome = runs.KnownFailure
	}
	for i := range c.Known {
		known := &c.Known[i]
		if len(known.Fails) == 0 {
			known.Passed = c.Verdict == result.Pass && len(options.Tests) == 0 && options.Program == ""
		} else {
			known.Passed = !slices.ContainsFunc(known.Fails, func(name string) bool { return !slices.Contains(passed, name) })
		}
		// The fault may lie in a transport that was left out.
		if known.Passed = known.Passed && !known.Intermittent && len(options.Transports) == 0; known.Passed {
			c.Outcome = runs.UnexpectedPass
		}
	}
}

// neverTried reports a failure of the machine, the network or the call, which no declaration covers.
func neverTried(c *result.Cell) bool {
	if c.FailedStep != nil {
		return !slices.Contains(buildSteps, c.FailedStep.Step)
	}
	return c.Error != ""
}

// parts names the steps, checks and tests that failed, and those that were seen to pass.
func parts(c *result.Cell) (failed, passed []string) {
	note := func(name string, verdict result.Verdict) {
		switch verdict {
		case result.Fail:
			failed = append(failed, name)
		case result.Pass:
			passed = append(passed, name)
		}
	}
	if c.FailedStep != nil {
		note(c.FailedStep.Step, result.Fail)
	} else if c.Prefix != "" {
		passed = slices.Clone(buildSteps)
	}
	for _, check := range c.Checks {
		note(string(check.Name), check.Verdict)
	}
	for _, feature := range c.Features {
		note(features, feature.Verdict)
	}
	for _, test := range c.Tests {
		note(test.Name, test.Verdict)
	}
	return failed, slices.DeleteFunc(passed, func(name string) bool { return slices.Contains(failed, name) })
}
