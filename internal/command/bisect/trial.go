package bisect

import (
	"context"
	"errors"
	"fmt"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

// test runs a revision's tests as long as more says. Each run is saved as it ends.
func (s *Search) test(ctx context.Context, e *entry, more func(*entry) bool) error {
	if e.Verdict == Skip || !more(e) {
		return nil
	}
	s.Say("trying %s", e.Revision)
	unlaunched, err := s.rounds(ctx, e, more)
	if unlaunched != nil {
		err = s.blameLaunch(ctx, e, unlaunched)
	}
	untestable, isSkip := errors.AsType[*Untestable](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isSkip && s.isEnd(e) && usage.Is(err):
		return fmt.Errorf("at %s: %w", e.Short(), err)
	case isSkip:
		return s.skip(e, untestable)
	case err == nil:
		s.Say("%s", e.summary())
	}
	return err
}

func (s *Search) isEnd(e *entry) bool { return e == s.good || e == s.bad }

// rounds stops at a job that does not start, and returns that unrecorded, unless the revision is an end.
func (s *Search) rounds(ctx context.Context, e *entry, more func(*entry) bool) (unlaunched *result.Outcome, err error) {
	trial, err := s.Tester.Open(ctx, e.Revision)
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	e.Place, e.Built = trial.Place, e.Built || trial.Built
	for more(e) {
		failed, err := round(ctx, trial)
		if err != nil {
			return nil, err
		}
		if failed != nil && failed.Failure == result.Launch && !s.isEnd(e) {
			return failed, nil
		}
		if err := s.record(e, failed); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func round(ctx context.Context, trial *Trial) (*result.Outcome, error) {
	result, err := trial.Round(ctx)
	// What Ctrl-C does to a job is no verdict.
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	return failure(result)
}

// blameLaunch asks the good end whether the node still starts jobs.
func (s *Search) blameLaunch(ctx context.Context, e *entry, unlaunched *result.Outcome) error {
	s.Say("%s did not start, so %s is run to check the node", e.Short(), s.good.Short())
	control, err := s.Tester.Open(ctx, s.good.Revision)
	if err != nil {
		return errors.New("checking the node: " + err.Error()) // not wrapped: it is no reason to skip e
	}
	defer control.Close()
	switch failed, err := round(ctx, control); {
	case err != nil:
		return err
	case failed != nil:
		return fmt.Errorf("the node has failed: --good %s passed there before, and now gives %s (%s)", s.good.Short(), failed.Reason, failed.Log)
	case s.bad.Failure != result.Launch:
		return &Untestable{Err: errors.New("its jobs do not start, which is not the bad end's fault: " + unlaunched.Reason), Log: unlaunched.Log}
	}
	return s.record(e, unlaunched)
}

func (s *Search) record(e *entry, failed *result.Outcome) error {
	e.Runs++
	switch {
	case failed != nil:
		e.Failures++
		e.Verdict, e.Failure, e.Reason, e.Log = Bad, failed.Failure, failed.Reason, failed.Log
	case e.Failures == 0:
		e.Verdict = Good
	}
	return s.ledger.save()
}

func (s *Search) skip(e *entry, why *Untestable) error {
	e.Verdict, e.Reason, e.Log, e.Unbuildable = Skip, why.Error(), why.Log, why.Lasting
	s.Say("%s", e.summary())
	return s.ledger.save()
}
