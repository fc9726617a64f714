package suites

import (
	"cmp"
	"context"

	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// judge follows the output of a program that does not report as ours does.
type judge interface {
	launch.Parser
	// judge amends a case, which has passed if the job ended well, by what was printed.
	judge(c *Case)
	lines() []string
}

// runExternal runs a job of a test whose program is not ours: the user's, a recipe's, a benchmark or one of upstream's.
func (r *Runner) runExternal(ctx context.Context, test string, job launch.Job, output judge) (Case, error) {
	parser := &blameParser{output, newEvidence(r.bed, job.PerNode)}
	end, err := r.bed.Run(ctx, job, parser)
	if err != nil {
		return Case{}, err
	}
	c := Case{Case: result.Case{Transport: job.Transport.Name}}
	c.Verdict = result.Pass
	if !end.Clean() {
		c.fail(end.Failure(), end.String())
	}
	if output.judge(&c); c.Verdict == result.Fail {
		c.output = output.lines()
		if parser.reportedHost != "" {
			c.Hosts = []string{parser.reportedHost}
		} else if len(r.bed.Hosts) == 1 {
			c.Hosts = r.bed.Hosts
		}
	}
	end.Rerun = cmp.Or(end.Rerun, r.Rerun(test))
	c.attach(end, r.bed.Node.Emulated())
	return c, nil
}

// runSized is runExternal for a case with a name and a number of ranks, as for sized.
func (r *Runner) runSized(ctx context.Context, test, name string, ranks int, job launch.Job, output judge) (Case, error) {
	r, job.PerNode = r.sized(ranks)
	job.Transport = r.soleTransport()
	c, err := r.runExternal(ctx, test, job, output)
	if c.Name = name; c.Verdict == result.Fail && c.Hosts == nil && len(r.bed.Hosts) == 2 {
		c.Hosts = r.bed.Hosts
	}
	return c, err
}

// blameParser also notes which host the launcher blames.
type blameParser struct {
	launch.Parser
	evidence
}

func (p *blameParser) Parse(line string) (progress, decided bool) {
	p.parseBlame(line)
	return p.Parser.Parse(line)
}
