package smoke

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// runner runs one round of a test that has launches of its own.
type runner func(ctx context.Context) ([]Case, error)

// skipping is the runner of a test that cannot run here.
func skipping(reason string) runner {
	return func(context.Context) ([]Case, error) { return []Case{skipped("", reason)}, nil }
}

func skipped(name, reason string) Case {
	c := Case{Case: result.Case{Name: name, Transport: defaultTransport.Name}}
	c.skip(reason)
	return c
}

// uncompiled is the case of a program that the compiler refused.
func uncompiled(name string, refusal *compileError) Case {
	c := Case{Case: result.Case{Name: name, Transport: defaultTransport.Name}, output: refusal.lines}
	c.fail(result.Launch, "it does not compile against this MPI")
	c.Log = refusal.log
	return c
}

// prepareExtras readies the tests that have launches of their own, and adds those that this job gets by default.
func (s *session) prepareExtras(ctx context.Context) (err error) {
	s.extras = map[string]runner{
		orderingTest: s.runOrdering, wireupTest: s.runWireup, pairsTest: s.runPairs, soakTest: s.runSoak,
		osuTest: s.benchmarkRunner(osuTest), imbTest: s.benchmarkRunner(imbTest),
	}
	if s.byDefault && s.hasUnlikeCores() {
		s.Tests = append(s.Tests, orderingTest)
	}
	if s.byDefault || slices.Contains(s.Tests, fortranTest) {
		if err := s.prepareFortran(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(s.Tests, upstreamTest) {
		s.extras[upstreamTest], err = s.prepareUpstream(ctx)
	}
	return err
}

func (s *session) runExtras(ctx context.Context, round int) error {
	for _, test := range suite {
		if !test.extra || !slices.Contains(s.Tests, test.name) {
			continue
		}
		s.say("running %s on %s", test.name, s.Node.Name())
		cases, err := s.extras[test.name](ctx)
		if err != nil {
			return err
		}
		for _, c := range cases {
			s.record(test.name, round, c)
		}
	}
	return nil
}

func extraStep(name string) step { return step{testKind: testKind{name: name, extra: true}} }

// runAlone gives one step of our program a launch to itself.
func (s *session) runAlone(ctx context.Context, transport recipe.Transport, perNode int, only step) (Case, error) {
	cases, err := s.runSteps(ctx, transport, perNode, []step{only})
	if err != nil {
		return Case{}, err
	}
	s.checkCarrier(transport, []step{only}, cases)
	return cases[0], nil
}

// narrow keeps jobs to some of the hosts, until widen is called.
func (s *session) narrow(hosts []string) (widen func()) {
	all, conditions := s.hosts, s.conditions
	if len(hosts) < len(all) {
		s.hosts = hosts
		s.conditions.Hosts = slices.DeleteFunc(slices.Clone(conditions.Hosts), func(host facts.Node) bool { return !slices.Contains(hosts, host.Name) })
	}
	if len(hosts) == 1 {
		s.conditions.Span = recipe.OneHost
	}
	return func() { s.hosts, s.conditions = all, conditions }
}
