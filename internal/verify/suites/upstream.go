package suites

import (
	"cmp"
	"context"

	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// prepareUpstream readies the tests that come with the stacks.
func prepareUpstream(ctx context.Context, r *Runner, t test) (runFunc, error) {
	suite, err := upstream.Prepare(ctx, upstream.Config{
		Resources: r.Upstream, Testbed: r.bed, Compiler: r.Compiler, Recipes: r.Recipes, Only: r.UpstreamOnly,
	})
	return func(ctx context.Context) ([]Case, error) { return runUpstream(ctx, r, t, suite) }, err
}

func runUpstream(ctx context.Context, r *Runner, t test, suite *upstream.Suite) (cases []Case, err error) {
	known := newKnownBugs(r)
	round := upstream.Round{Transport: r.soleTransport(), Spread: spread, Launch: r.launchUpstream, Strict: known.ours, Rerun: r.Rerun(t.name)}
	for _, bug := range known.bugs {
		if bug.Over(round.Transport.Name) {
			round.Bugs = append(round.Bugs, bug.KnownBug)
		}
	}
	results, findings, err := suite.Run(ctx, round)
	r.Findings.Add(findings...)
	for _, res := range results {
		cases = append(cases, Case{Case: res.Case, output: res.Output})
	}
	return cases, err
}

func (r *Runner) launchUpstream(ctx context.Context, bed *launch.Testbed, job launch.Job, line func(string) bool) (upstream.Result, launch.Outcome, error) {
	output := &upstreamOutput{expected: line}
	parser := &blameParser{output, newEvidence(bed, job.PerNode)}
	end, err := bed.Run(ctx, job, parser)
	res := upstream.Result{Output: output.lines()}
	res.Transport, res.Emulated, res.Log, res.Rerun = job.Transport.Name, bed.Node.Emulated(), end.Log, cmp.Or(end.Rerun, r.Rerun(result.UpstreamTest))
	if res.Verdict = result.Pass; !end.Clean() {
		res.Verdict, res.Failure, res.Reason, res.Postmortem = result.Fail, end.Failure(), end.String(), end.Postmortem
	}
	if parser.reportedHost != "" {
		res.Hosts = []string{parser.reportedHost}
	} else if len(bed.Hosts) <= 2 {
		res.Hosts = bed.Hosts
	}
	return res, end, err
}

// upstreamOutput counts nothing as progress: a test has one limit for its whole run.
type upstreamOutput struct {
	excerpt
	expected func(line string) bool
}

func (o *upstreamOutput) Parse(line string) (progress, decided bool) {
	if !o.expected(line) {
		o.add(line)
	}
	return false, false
}
