package smoke

import (
	"context"
	"maps"

	"github.com/mpiport/mpiport/internal/result"
)

// foreignProgram knows nothing of us: it is a benchmark, or one of upstream's tests.
type foreignProgram struct {
	name, logName string
	command       []string
	env           map[string]string
	// ranks is zero for as many as our own tests have.
	ranks int
}

// reader follows a foreign program's output.
type reader interface {
	listener
	// judge amends a case, which has passed if the job ended well, by what was printed.
	judge(c *Case)
	lines() []string
}

// runForeign launches a program on as many hosts as suit its ranks.
func (s *session) runForeign(ctx context.Context, p foreignProgram, output reader) (Case, error) {
	hosts, perNode := s.hosts, s.suitePerNode()
	if p.ranks > 0 {
		hosts, perNode = spread(s.hosts, p.ranks)
	}
	defer s.narrow(hosts)()
	transport := s.soleTransport()
	env := map[string]string{}
	maps.Copy(env, transport.Env)
	maps.Copy(env, p.env)
	transport.Env = env
	heard := accusing{output, witnesses{places: s.places(perNode), accusations: s.Recipe.Blame.Patterns}}
	end, err := s.launch(ctx, p.logName, s.job(transport, perNode, p.command), &heard)

	c := Case{Case: result.Case{Name: p.name, Transport: transport.Name}}
	c.Verdict = result.Pass
	if !end.clean() {
		c.fail(end.failure(), end.String())
	}
	if output.judge(&c); c.Verdict == result.Fail {
		c.output = output.lines()
		if heard.accused != "" {
			c.Hosts = []string{heard.accused}
		} else if len(hosts) <= 2 {
			c.Hosts = hosts
		}
	}
	s.stamp(&c, end)
	return c, err
}

// spread picks as many hosts as can share the ranks evenly.
func spread(all []string, ranks int) (hosts []string, perNode int) {
	count := min(ranks, len(all))
	for ranks%count != 0 {
		count--
	}
	if count == 2 {
		// As in the sweeps, a pair is the first host and the last.
		return []string{all[0], all[len(all)-1]}, ranks / 2
	}
	return all[:count], ranks / count
}

// accusing also hears whom the launcher blames.
type accusing struct {
	listener
	witnesses
}

func (a *accusing) hear(line string) (progress, decided bool) {
	a.hearAccusation(line)
	return a.listener.hear(line)
}
