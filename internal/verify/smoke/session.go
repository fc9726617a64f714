package smoke

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// Session is an install whose tests are compiled and on the hosts. It is for one goroutine,
// and has nothing to close: the node stays the caller's.
type Session struct {
	session *session
	// broken is set if nothing compiles against the install, which fails every round.
	broken *compileError
	// opening holds the findings of compiling, which are true of every round.
	opening []finding.Finding
}

// Run compiles and runs the tests. An MPI that does not work is a Smoke. An error
// means that the request is wrong, that the node failed or that ctx ended.
func Run(ctx context.Context, request Request) (result.Smoke, error) {
	s, err := newSession(request)
	if err != nil {
		return result.Smoke{}, err
	}
	if len(s.Recipe.OwnTests) > 0 {
		return s.runOwnTests(ctx, request.Tests)
	}
	opened, err := s.open(ctx)
	if err != nil {
		return result.Smoke{}, err
	}
	return opened.rounds(ctx, s.Repeat)
}

// Open compiles the tests and brings them to the hosts. Its errors are those of Run.
func Open(ctx context.Context, request Request) (*Session, error) {
	s, err := newSession(request)
	if err != nil {
		return nil, err
	}
	if len(s.Recipe.OwnTests) > 0 {
		return nil, usage.Errorf("%s is no MPI, so the same tests cannot run on it; test it alone with mpiport smoke", s.Recipe.Name)
	}
	return s.open(ctx)
}

func (s *session) open(ctx context.Context) (*Session, error) {
	var broken *compileError
	err := s.prepare(ctx)
	if err == nil {
		err = s.prepareExtras(ctx)
	}
	if err != nil && !errors.As(err, &broken) {
		return nil, err
	}
	return &Session{session: s, broken: broken, opening: s.findings}, nil
}

// Round runs each test once, and returns what that round alone saw. Earlier rounds keep their logs.
func (s *Session) Round(ctx context.Context) (result.Smoke, error) { return s.rounds(ctx, 1) }

func (s *Session) rounds(ctx context.Context, count int) (result.Smoke, error) {
	run := s.session
	run.tally, run.findings, run.Repeat = nil, slices.Clone(s.opening), count
	res := result.Smoke{Env: map[string]string{}}
	if s.broken != nil {
		run.failAll(s.broken)
	} else {
		for round := range count {
			if err := run.runRound(ctx, round); err != nil {
				return result.Smoke{}, err
			}
		}
		for _, choice := range run.tuning() {
			maps.Copy(res.Env, choice.Env)
			run.findings = append(run.findings, choice.Finding())
		}
	}
	res.Tests = run.tally.tests(run.testNames())
	if run.NoTune {
		run.findings.ExplainUntuned(res.Tests, run.Recipe, run.conditions)
	}
	res.Findings = postmortem.WorstFirst(run.diagnoser().Explain(ctx, res.Tests, run.findings))
	return res, nil
}
