package bisect

import (
	"context"
	"fmt"
	"slices"
)

// How many runs there are, unless the user says.
const (
	// The bad end runs until it has failed this often, to measure the rate.
	failuresToMeasure = 5
	// If it passes this often, it is not bad.
	runsToDoubt = 30
	// A step may mistake a bad revision for good with this chance, as the answer is checked at the end.
	stepMiss  = 0.05
	finalMiss = 0.01
)

// Search is one bisect.
type Search struct {
	History History
	Tester  Tester
	// Dir holds its state. The caller has locked it.
	Dir string
	// Repeat is the runs that a revision must pass. Zero lets the failure rate decide.
	Repeat int
	Say    func(format string, args ...any)

	ledger    *ledger
	good, bad *entry
	// tried lists the entries in the order in which this run first needed them.
	tried []*entry
}

// Run goes on from where an interrupted one stopped. After an error, too, the next one goes on.
func (s *Search) Run(ctx context.Context) (outcome Outcome, err error) {
	if s.ledger, err = readLedger(s.Dir); err != nil {
		return outcome, err
	}
	if slices.ContainsFunc(s.ledger.Entries, func(e *entry) bool { return e.Runs > 0 }) {
		s.Say("resuming; --restart would forget the verdicts so far")
	}
	var narrowed Narrowed
	doubt, err := s.confirmEnds(ctx)
	for settled := false; err == nil && doubt == "" && !settled; doubt = s.doubtOfEnds() {
		if narrowed, err = s.History.Search(ctx, s.Dir, func(r Revision) (Verdict, error) { return s.judge(ctx, r) }); err == nil {
			settled, err = s.check(ctx, narrowed)
		}
	}
	if err != nil {
		return s.stopped(Stopped, err.Error()), err
	}
	if outcome = s.stopped(Unconfirmed, doubt); doubt == "" {
		outcome = s.concluded(narrowed)
	}
	return outcome, s.ledger.close(outcome.Verdict == Found)
}

// confirmEnds begins with the bad one, whose failure rate says how often the good one must pass.
func (s *Search) confirmEnds(ctx context.Context) (doubt string, err error) {
	good, bad := s.History.Ends()
	if s.bad, err = s.entry(ctx, bad); err != nil {
		return "", err
	}
	if s.good, err = s.entry(ctx, good); err != nil {
		return "", err
	}
	err = s.test(ctx, s.bad, func(e *entry) bool {
		switch {
		case s.Repeat > 0:
			return e.Runs < s.Repeat
		case e.Failures == 0:
			return e.Runs < runsToDoubt
		}
		return e.Failures < failuresToMeasure && e.Runs < maxRuns
	})
	if err == nil && s.bad.Verdict == Bad {
		if !s.badRate().steady() {
			s.Say("the fault is flaky, so a good revision must pass %s", runs(s.stepRuns()))
		}
		_, err = s.judge(ctx, good)
	}
	return s.doubtOfEnds(), err
}

func (s *Search) doubtOfEnds() string {
	switch {
	case s.bad.Verdict == Skip:
		return fmt.Sprintf("--bad %s cannot be tested, so name another: %s", s.bad.Short(), s.bad.Reason)
	case s.bad.Verdict == Good:
		return fmt.Sprintf("--bad %s is not bad: it passed %s. If the fault is rare, raise --repeat; if it needs two nodes or a launcher, add --on and --launcher", s.bad.Short(), runs(s.bad.Runs))
	case s.good.Verdict == Skip:
		return fmt.Sprintf("--good %s cannot be tested, so name another: %s", s.good.Short(), s.good.Reason)
	case s.good.Verdict == Bad:
		return fmt.Sprintf("--good %s is not good, so the fault is older, or is the node's or the test's: %s", s.good.Short(), s.good.Reason)
	}
	return ""
}

func (s *Search) badRate() rate { return rate{s.bad.Failures, s.bad.Runs} }

// pooledRate adds the runs of the other bad revisions to the bad end's.
func (s *Search) pooledRate() (pooled rate) {
	for _, e := range s.tried {
		if e.Verdict == Bad {
			pooled = rate{pooled.failures + e.Failures, pooled.runs + e.Runs}
		}
	}
	return pooled
}

// chances counts the revisions that could have been mistaken for good: those that ran, but for the bad end.
func (s *Search) chances() (n float64) {
	for _, e := range s.tried {
		if e.Runs > 0 && e != s.bad {
			n++
		}
	}
	return n
}

// finalRuns is what the last good revision must pass, for the whole search to be wrong with at most finalMiss.
func (s *Search) finalRuns() int { return s.pooledRate().runsFor(finalMiss / s.chances()) }

func (s *Search) stepRuns() int {
	switch {
	case s.Repeat > 0:
		return s.Repeat
	case s.badRate().steady():
		return 1
	}
	return s.badRate().runsFor(stepMiss)
}

func (s *Search) judge(ctx context.Context, r Revision) (Verdict, error) {
	e, err := s.entry(ctx, r)
	if err != nil {
		return "", err
	}
	enough := s.stepRuns()
	err = s.test(ctx, e, func(e *entry) bool { return e.Failures == 0 && e.Runs < enough })
	return e.Verdict, err
}

// check tests again the verdicts that the answer rests on. If one changes, the search must be repeated.
// So a fault that hid, a failure by chance, and a node that broke half-way are all found out.
func (s *Search) check(ctx context.Context, n Narrowed) (settled bool, err error) {
	bad, err := s.entry(ctx, n.Suspects[len(n.Suspects)-1])
	if err != nil {
		return false, err
	}
	limit := bad.Runs + s.finalRuns()
	if err := s.test(ctx, bad, func(e *entry) bool { return e.Failures < 2 && e.Runs < limit }); err != nil || bad.Verdict == Skip {
		return false, err
	}
	if bad.Failures < 2 {
		return false, s.skip(bad, &Untestable{Err: fmt.Errorf("it failed only once in %s, which may have been the node: %s", runs(bad.Runs), bad.Reason), Log: bad.Log})
	}
	for _, r := range n.Good {
		good, err := s.entry(ctx, r)
		if err != nil {
			return false, err
		}
		enough := good.Runs + 1
		if s.Repeat == 0 {
			enough = max(enough, s.finalRuns())
		}
		if err := s.test(ctx, good, func(e *entry) bool { return e.Failures == 0 && e.Runs < enough }); err != nil || good.Verdict != Good {
			return false, err
		}
	}
	return true, nil
}

func (s *Search) entry(ctx context.Context, r Revision) (*entry, error) {
	if i := slices.IndexFunc(s.tried, func(e *entry) bool { return e.ID == r.ID }); i >= 0 {
		return s.tried[i], nil
	}
	key, err := s.Tester.Key(ctx, r)
	if err != nil {
		return nil, err
	}
	e := s.ledger.entry(r, key)
	if e.Verdict == Skip && !e.Unbuildable { // what was missing may be there now
		e.Step = Step{Revision: r}
	}
	if s.tried = append(s.tried, e); e.Verdict != "" {
		s.Say("%s, from an earlier run", e.summary())
	}
	return e, nil
}
