package smoke

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// runOwnTests is Run for a stack that is no MPI. asked are the names given with --test.
func (s *session) runOwnTests(ctx context.Context, asked []string) (result.Smoke, error) {
	tests, err := s.ownTests(asked)
	if err != nil {
		return result.Smoke{}, err
	}
	if err := s.provideInstall(ctx); err != nil {
		return result.Smoke{}, err
	}
	var names []string
	for _, test := range tests {
		names = append(names, test.Name)
	}
	s.say("compiling the tests")
	if tests, err = s.compileOwnTests(ctx, tests); err != nil {
		return result.Smoke{}, err
	}
	for round := range s.Repeat {
		for _, transport := range s.transports() {
			for _, test := range tests {
				s.say("running %s over %s on %s", test.Name, transport.Name, s.Node.Name())
				c, err := s.runOwnTest(ctx, test, transport)
				if err != nil {
					return result.Smoke{}, err
				}
				s.tally.add(test.Name, round, c)
			}
		}
	}
	res := result.Smoke{Env: map[string]string{}, Tests: s.tally.tests(names)}
	for _, choice := range s.tuning() {
		maps.Copy(res.Env, choice.Env)
		s.findings.Add(choice.Finding())
	}
	res.Findings = postmortem.WorstFirst(s.diagnoser().Explain(ctx, res.Tests, s.findings))
	return res, nil
}

// ownTests lists those to run. The user's program is compiled and started as the first that applies.
func (s *session) ownTests(asked []string) ([]recipe.OwnTest, error) {
	tests := s.conditions.OwnTests(s.Recipe.OwnTests)
	if len(tests) == 0 {
		return nil, usage.Errorf("recipe %s has no [[own_test]] for this install, launcher and node; try another --launcher", s.Recipe.Name)
	}
	var names []string
	for _, test := range tests {
		names = append(names, test.Name)
	}
	for _, name := range asked {
		if !slices.Contains(names, name) {
			return nil, usage.Errorf("--test: %s", usage.Unknown(s.Recipe.Name+" test", name, names))
		}
	}
	users := tests[0]
	users.Name = programTest
	if len(asked) > 0 || s.Program != "" {
		tests = slices.DeleteFunc(tests, func(test recipe.OwnTest) bool { return !slices.Contains(asked, test.Name) })
	}
	if s.Program != "" {
		tests = append(tests, users)
	}
	return tests, nil
}

// compileOwnTests returns those that compile, and fails the others.
func (s *session) compileOwnTests(ctx context.Context, tests []recipe.OwnTest) (compiled []recipe.OwnTest, err error) {
	dir := filepath.Join(s.WorkDir, "programs")
	for _, test := range tests {
		refusal, err := s.compileOwnTest(ctx, test, dir)
		switch {
		case err != nil:
			return nil, err
		case refusal == nil:
			compiled = append(compiled, test)
		case test.Name == programTest:
			return nil, s.programRefused(refusal)
		default:
			c := Case{Case: result.Case{Transport: defaultTransport.Name}, output: refusal.lines}
			c.fail(result.Launch, "the test does not compile against this install")
			c.Log = refusal.log
			s.tally.add(test.Name, 0, c)
		}
	}
	s.nodePrograms, err = s.Node.Provide(ctx, dir)
	return compiled, err
}

func (s *session) compileOwnTest(ctx context.Context, test recipe.OwnTest, dir string) (*compileError, error) {
	sources := filepath.Join(dir, test.Name+".src")
	for _, name := range test.Files {
		if err := s.copyFromRecipe(name, filepath.Join(sources, name)); err != nil {
			return nil, err
		}
	}
	source, output := filepath.Join(sources, test.Files[0]), filepath.Join(dir, test.Name)
	if test.Name == programTest {
		err := s.writeStarter(dir)
		if err != nil {
			return nil, err
		}
		if !isSource(s.Program) {
			return nil, s.placeExecutable(dir)
		}
		if source, err = filepath.Abs(s.Program); err != nil {
			return nil, err
		}
	}
	fill := strings.NewReplacer("{prefix}", s.Prefix, "{node_prefix}", s.nodePrefix, "{source}", source, "{output}", output,
		"{cc}", s.CC, "{wrapper}", filepath.Join(s.Prefix, s.parts.Wrapper), "{library}", filepath.Join(s.Prefix, s.parts.Library),
		"{ranks}", strconv.Itoa(s.programPerNode()*len(s.hosts)))
	var command []string
	for _, word := range test.Compile {
		if word == "{cc}" {
			command = append(command, strings.Fields(s.CC)...)
		} else {
			command = append(command, fill.Replace(word))
		}
	}
	if s.CC == "" && slices.ContainsFunc(test.Compile, func(word string) bool { return strings.Contains(word, "{cc}") }) {
		return nil, usage.Errorf("%s is for another architecture; name its platform, whose compiler will do: mpiport smoke PLATFORM --prefix DIR", s.Prefix)
	}
	return s.runCompiler(ctx, sources, s.wrapperEnv(), command, output)
}

func (s *session) copyFromRecipe(name, path string) error {
	text, err := s.Recipe.ReadFile(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func (s *session) runOwnTest(ctx context.Context, test recipe.OwnTest, transport recipe.Transport) (Case, error) {
	transport.Args = slices.Concat(transport.Args, test.Args)
	env := map[string]string{}
	maps.Copy(env, transport.Env)
	maps.Copy(env, test.Env)
	transport.Env = env

	perNode := s.programPerNode()
	roll := rollCall{expect: test.Expect, heard: map[int]int{}}
	command := []string{filepath.Join(s.nodePrograms, test.Name)}
	if test.Name == programTest {
		command, transport = s.programCommand(), s.withProgramLibraries(transport)
	}
	heard := s.accusing(&roll, perNode)
	end, err := s.launch(ctx, test.Name, s.job(transport, perNode, command), heard)
	c := Case{Case: result.Case{Transport: transport.Name}}
	c.Verdict = result.Pass
	if !end.clean() {
		c.fail(end.failure(), end.String())
	} else if wrong := roll.wrong(perNode * len(s.hosts)); wrong != "" && test.Name != programTest {
		c.fail(result.Launch, wrong)
	}
	if c.Verdict == result.Fail {
		c.output, c.Hosts = roll.lines(), s.blamedHosts(heard)
	}
	s.stamp(&c, end)
	return c, err
}

// rollCall counts how often each rank says that it has passed.
type rollCall struct {
	excerpt
	expect recipe.Pattern
	heard  map[int]int
}

func (r *rollCall) hear(line string) (progress, decided bool) {
	if groups, found := r.expect.Find(line); found {
		if rank, err := strconv.Atoi(groups[0]); err == nil {
			r.heard[rank]++
		}
	}
	return r.excerpt.hear(line)
}

func (r *rollCall) wrong(ranks int) string {
	for rank := range ranks {
		switch times := r.heard[rank]; {
		case times == 0:
			return fmt.Sprintf("rank %d of %d never said that it passed", rank, ranks)
		case times > 1:
			return fmt.Sprintf("%d processes are all rank %d", times, rank)
		}
	}
	if len(r.heard) > ranks {
		return fmt.Sprintf("%d ranks ran, and %d were asked for", len(r.heard), ranks)
	}
	return ""
}

func (s *session) provideInstall(ctx context.Context) (err error) {
	s.nodePrefix = s.Prefix
	if !s.parts.System {
		s.nodePrefix, err = s.Node.Provide(ctx, s.Prefix)
	}
	return err
}
