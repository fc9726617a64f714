// Package session tests an installed MPI. It runs the tests of package suites through
// package launch, and has package postmortem explain what fails.
package session

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
	"github.com/mpiport/mpiport/internal/verify/suites"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// Request is an install to test, and where and how.
type Request struct {
	install.Install
	Options
	Node node.Node
	// Facts is the caller's probe of the node's hosts.
	Facts []facts.Node
	// Env is the caller's environment, over which the install's modules are loaded. Nil means mpiport's own.
	Env process.Env
	// WorkDir receives the programs, and a full log of each launch.
	WorkDir  string
	Progress io.Writer
	// CacheDir, if set, keeps what is made once for all installs.
	CacheDir string
	// Rules explain the logs. Nil means the shipped ones.
	Rules *diagnose.Rules
	// Recipes are those of the stacks that the install may be built on.
	Recipes []*recipe.Recipe
	// Upstream is what the test of that name needs.
	Upstream upstream.Resources
}

// Session is an install whose tests are compiled and on the hosts. It is for one goroutine,
// and has nothing to close: the node stays the caller's.
type Session struct {
	bed      *launch.Testbed
	tests    *suites.Runner
	rules    *diagnose.Rules
	call     Call
	findings postmortem.Findings
	// compiling holds the findings of compiling, which are true of every round.
	compiling postmortem.Findings
}

// Run compiles and runs the tests. An MPI that does not work is a Smoke. An error is a usage
// error, the end of ctx, or a *node.Error: a failure of the node or of mpiport itself.
func Run(ctx context.Context, request Request) (result.Smoke, error) {
	s, err := open(ctx, request)
	if err != nil {
		return result.Smoke{}, err
	}
	return s.rounds(ctx, max(request.Repeat, 1))
}

// Open compiles the tests and brings them to the hosts. Its errors are those of Run.
func Open(ctx context.Context, request Request) (*Session, error) {
	if len(request.Recipe.OwnTests) > 0 {
		return nil, usage.Errorf("%s is no MPI, so the same tests cannot run on it; test it alone with mpiport smoke", request.Recipe.Name)
	}
	return open(ctx, request)
}

func open(ctx context.Context, request Request) (*Session, error) {
	s, err := newSession(request)
	if err == nil {
		err = s.prepare(ctx)
	}
	if err != nil {
		return nil, node.Failure(ctx, request.Node.Name(), err)
	}
	return s, nil
}

func newSession(r Request) (*Session, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	bed, err := launch.New(launch.Config{
		Install: r.Install, Node: r.Node, Facts: r.Facts, Env: r.Env, WorkDir: r.WorkDir, Progress: r.Progress, CacheDir: r.CacheDir,
		Nodes: r.Nodes, PerNode: r.PerNode, LauncherName: r.Launcher, Bind: r.Bind, NoTune: r.NoTune, Timeout: r.Timeout, Wrap: r.Wrap,
	})
	if err != nil {
		return nil, err
	}
	s := &Session{bed: bed, rules: r.Rules, call: r.Call}
	if s.rules == nil {
		s.rules = diagnose.Shipped(r.Recipe)
	}
	s.tests, err = suites.New(bed, suites.Config{
		Tests: r.Tests, Program: r.program(), Transports: r.Transports, SoakTime: r.SoakTime, WireupStarts: r.WireupStarts,
		UpstreamOnly: r.UpstreamOnly, BarriersOnly: r.BarriersOnly, Upstream: r.Upstream, Recipes: r.Recipes, Findings: &s.findings, Rerun: s.rerunLine,
	})
	return s, err
}

func (s *Session) prepare(ctx context.Context) error {
	if err := s.bed.ProvideInstall(ctx); err != nil {
		return err
	}
	if err := s.tests.Prepare(ctx); err != nil {
		return err
	}
	s.bed.Observer, s.compiling = newObserver(s), s.findings
	return nil
}

// Round runs each test once, and returns what that round alone saw. Earlier rounds keep their logs.
func (s *Session) Round(ctx context.Context) (result.Smoke, error) { return s.rounds(ctx, 1) }

func (s *Session) rounds(ctx context.Context, count int) (result.Smoke, error) {
	s.findings = slices.Clone(s.compiling)
	tests, err := s.tests.Run(ctx, count)
	if err != nil {
		return result.Smoke{}, node.Failure(ctx, s.bed.Node.Name(), err)
	}
	res := result.Smoke{Tests: tests, Env: map[string]string{}}
	if !s.tests.Broken() {
		for _, choice := range s.bed.Tuning() {
			maps.Copy(res.Env, choice.Env)
			s.findings = append(s.findings, choice.Finding())
		}
	}
	if s.bed.NoTune {
		s.findings.ExplainUntuned(tests, s.bed.Recipe, s.bed.Conditions)
	}
	explained := postmortem.Findings(s.diagnoser(s.bed).Explain(ctx, tests, s.findings))
	explained.AddBlockedCMA(s.bed.Conditions.Hosts)
	res.Findings = postmortem.WorstFirst(explained)
	return res, nil
}

func (s *Session) diagnoser(bed *launch.Testbed) postmortem.Diagnoser {
	return postmortem.Diagnoser{Rules: s.rules, Install: bed.Install, Hosts: bed.Conditions.Hosts, Emulated: bed.Node.Emulated()}
}
