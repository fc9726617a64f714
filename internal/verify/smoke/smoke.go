// Package smoke tests an installed MPI with C programs of our own.
package smoke

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/diagnose"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// The time without progress after which a job has hung, unless the user says otherwise.
const (
	nativeTimeout   = 30 * time.Second
	emulatedTimeout = 120 * time.Second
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
	// Rules explain the logs. Nil means the shipped ones.
	Rules *diagnose.Rules
	// Source, if set, unpacks the install's source into a new directory. The test upstream needs it.
	Source func(ctx context.Context, dir string) error
}

// session is the state of a Session.
type session struct {
	Request
	parts      install.Parts
	hosts      []string
	conditions tune.Job
	// nodePrefix and nodePrograms are where the hosts see the install and the programs.
	nodePrefix, nodePrograms string
	// cc is the compiler that built our program.
	cc       compiler
	launches int
	tally    tally
	findings postmortem.Findings
	// extras are the tests with launches of their own.
	extras map[string]runner
	// routes holds, by transport, what this round has shown of the way that its bytes take.
	routes map[string]route
	// byDefault says that no test was named, and timeoutGiven that Timeout is the user's.
	byDefault, timeoutGiven bool
	launchState
}

// newSession checks the request and fills in its defaults.
func newSession(request Request) (*session, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	s := &session{Request: request, hosts: request.Node.Hosts()}
	if s.Nodes > len(s.hosts) {
		return nil, usage.Errorf("--nodes %d: %s has only %d; name more hosts with --on", s.Nodes, s.Node.Name(), len(s.hosts))
	}
	s.hosts = s.hosts[:cmp.Or(s.Nodes, len(s.hosts))]
	if len(s.hosts) == 1 && s.PerNode == 1 {
		return nil, errOneRank
	}
	if len(s.Tests) == 0 && s.Program == "" {
		s.Tests, s.byDefault = DefaultTests(), true
	}
	s.Repeat = max(s.Repeat, 1)
	if s.timeoutGiven = s.Timeout > 0; !s.timeoutGiven {
		s.Timeout = nativeTimeout
		if s.Node.Emulated() {
			s.Timeout = emulatedTimeout
		}
	}
	if s.Rules == nil {
		s.Rules = diagnose.Shipped(s.Recipe)
	}
	if s.Progress == nil {
		s.Progress = io.Discard
	}

	if s.Env = s.Install.Env(s.Env); s.ModulesError != nil {
		s.say("%s was built with modules: %v", s.Prefix, s.ModulesError)
	}

	var err error
	for _, path := range []*string{&s.Prefix, &s.WorkDir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	if s.parts, err = s.Locate(); err != nil {
		return nil, usage.Errorf("cannot test %s in %s: %w", s.Recipe.Name, s.Prefix, err)
	}
	if err := s.chooseLauncher(); err != nil {
		return nil, err
	}
	if err := s.checkTransports(); err != nil {
		return nil, err
	}
	s.conditions = s.describe()
	return s, os.MkdirAll(s.WorkDir, 0o755)
}

// prepare brings the install and the compiled programs to the hosts.
func (s *session) prepare(ctx context.Context) (err error) {
	if err := s.provideInstall(ctx); err != nil {
		return err
	}
	s.say("compiling the tests")
	programs, err := s.compilePrograms(ctx)
	if err != nil {
		return err
	}
	s.nodePrograms, err = s.Node.Provide(ctx, programs)
	return err
}

func (s *session) testNames() []string {
	names := slices.DeleteFunc(result.TestNames(), func(name string) bool { return !slices.Contains(s.Tests, name) })
	if s.Program != "" {
		names = append(names, programTest)
	}
	return names
}

func (s *session) failAll(broken *compileError) {
	for _, name := range s.testNames() {
		c := Case{Case: result.Case{Transport: defaultTransport.Name}, output: broken.lines}
		c.fail(result.Launch, "no program compiles against this MPI")
		c.Log = broken.log
		s.tally.add(name, 0, c)
	}
}

func (s *session) runRound(ctx context.Context, round int) error {
	count := ""
	if s.Repeat > 1 {
		count = fmt.Sprintf(" (%d of %d)", round+1, s.Repeat)
	}
	s.routes = map[string]route{}
	s.failUnusableTransports(round)
	for _, transport := range s.chosenTransports() {
		steps := stepsFor(s.Tests, transport)
		if err := s.witnessRoute(ctx, transport, steps); err != nil {
			return err
		}
		if len(steps) == 0 {
			continue
		}
		s.say("testing over %s on %s%s", transport.Name, s.Node.Name(), count)
		cases, err := s.runSteps(ctx, transport, s.suitePerNode(), steps)
		if err != nil {
			return err
		}
		s.checkCarrier(transport, steps, cases)
		for i, c := range cases {
			s.record(steps[i].name, round, c)
		}
	}
	if err := s.runExtras(ctx, round); err != nil || s.Program == "" {
		return err
	}
	s.say("running %s on %s%s", filepath.Base(s.Program), s.Node.Name(), count)
	c, err := s.runProgram(ctx)
	s.record(programTest, round, c)
	return err
}

// runSteps returns a case for each step. One launch does all, unless one fails.
func (s *session) runSteps(ctx context.Context, transport recipe.Transport, perNode int, steps []step) ([]Case, error) {
	var cases []Case
	for len(cases) < len(steps) {
		left := steps[len(cases):]
		job := s.job(transport, perNode, s.suiteCommand(transport, perNode, left))
		settled, err := s.follow(ctx, transport.Name, job, perNode, left)
		if err != nil {
			return nil, err
		}
		cases = append(cases, settled...)
	}
	return cases, nil
}

// follow launches a program that reports as ours does, and returns the cases that this settles.
func (s *session) follow(ctx context.Context, transport string, job node.Job, perNode int, steps []step) ([]Case, error) {
	record := newTranscript(steps)
	record.places, record.accusations = s.places(perNode), s.Recipe.Blame.Patterns
	name := transport
	if steps[0].extra {
		name = steps[0].name + "-" + transport
	}
	end, err := s.launch(ctx, name, job, record)
	if err != nil {
		return nil, err
	}
	cases := record.conclude(end)
	for i := range cases {
		cases[i].Transport, cases[i].Buffer = transport, steps[i].buffer
		s.stamp(&cases[i], end)
	}
	return cases, nil
}

// stamp tells a case, whose verdict is known, of the launch that it came from.
func (s *session) stamp(c *Case, end ending) {
	c.Log, c.Emulated = end.log, s.Node.Emulated()
	left := end.aftermathOf(*c)
	c.Rerun, c.Postmortem = left.Rerun, left.Postmortem
}

func (s *session) say(format string, args ...any) {
	fmt.Fprintf(s.Progress, "%s %s: %s\n", s.Recipe.Name, s.Version, fmt.Sprintf(format, args...))
}

func (s *session) diagnoser() postmortem.Diagnoser {
	return postmortem.Diagnoser{Rules: s.Rules, Install: s.Install, Hosts: s.conditions.Hosts, Emulated: s.Node.Emulated()}
}
