package smoke

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Side is one of the two installs of a mixed job.
type Side struct {
	Install
	Platform string
	// RunsOn lists the architectures of the hosts that can run it, its own first.
	RunsOn []string
	// Patches is nil for an install that is not ours, of which they are not known.
	Patches []string
}

// MixedRequest asks for one job across two installs. The Request's own Install is not used.
type MixedRequest struct {
	Request
	Sides [2]Side
}

// MixedResult is what RunMixed saw. Each of its Tests is the worse direction's, with the cases of both.
type MixedResult struct {
	Result
	Directions []Direction
	// Types are those that cannot travel between the two.
	Types []TypeSizes
	// Refusal says why nothing was launched, if nothing was.
	Refusal *Refusal
	// WorkedAround says that the caller's environment kept the job clear of a known fault.
	WorkedAround bool
}

// Direction is the tests with one side as rank 0, which sends first, and the other as the last rank.
type Direction struct {
	From string `json:"from"`
	To   string `json:"to"`
	// FromHosts and ToHosts are where each side's ranks ran.
	FromHosts []string `json:"from_hosts"`
	ToHosts   []string `json:"to_hosts"`
	Tests     []Test   `json:"tests"`
}

func (d Direction) String() string { return d.From + " -> " + d.To }

// mixedJob has a session for each side. Each compiles for its side, and launches one direction.
type mixedJob struct {
	MixedRequest
	seating  seating
	sessions [2]*Session
	skipped  []Test
}

// RunMixed is Run, for a job whose ranks come from two installs of one stack.
func RunMixed(ctx context.Context, request MixedRequest) (result MixedResult, err error) {
	m := &mixedJob{MixedRequest: request}
	if err := m.chooseTests(); err != nil {
		return result, err
	}
	if len(m.Tests) == 0 && m.Program == "" {
		result.Result = Result{Tests: m.skipped, Findings: []finding.Finding{}, Env: map[string]string{}}
		return result, nil
	}
	if err := m.open(ctx); err != nil {
		return result, err
	}
	for _, s := range m.sessions {
		if s.broken != nil {
			result.Result, err = s.Round(ctx)
			return result, err
		}
	}
	sizes, err := m.measureTypes(ctx)
	if err != nil {
		return result, err
	}
	result.Types = sizes.differing()
	if result.Refusal, err = m.refuseProgram(ctx, result.Types); result.Refusal != nil || err != nil {
		return result, err
	}
	if len(result.Types) > 0 {
		m.sessions[0].session.say("unsupported between %s and %s, as their sizes differ: %s", m.Sides[0].Platform, m.Sides[1].Platform, typeNames(result.Types))
	}
	faults := m.faultsFor(sizes)
	var results [2]Result
	for lead := range m.sessions {
		var direction Direction
		if direction, results[lead], err = m.run(ctx, lead, faults.workaround()); err != nil {
			return result, err
		}
		result.Directions = append(result.Directions, direction)
	}
	result.Result = mergeDirections(results)
	maps.Copy(result.Env, faults.workaround())
	result.WorkedAround = len(faults.workaround()) > 0
	if known := faults.findings(result.Directions); known != nil {
		// The logs' own account of the mismatch knows neither the patch nor the direction.
		others := slices.DeleteFunc(result.Findings, func(f finding.Finding) bool { return f.ID == MismatchID })
		result.Findings = slices.Concat(known, others)
	}
	result.Findings = worstFirst(result.Findings)
	return result, nil
}

func (m *mixedJob) open(ctx context.Context) (err error) {
	if m.Program != "" && filepath.Ext(m.Program) != ".c" {
		return usage.Errorf("--program %s: a mixed job compiles its program for each side; give the C source", m.Program)
	}
	if m.seating, err = seat(m.Node, m.Facts, m.Sides); err != nil {
		return err
	}
	for i, side := range m.Sides {
		request := m.Request
		request.Install, request.Node, request.Nodes = side.Install, m.seating.ledBy(i), 0
		request.WorkDir = filepath.Join(m.WorkDir, fmt.Sprintf("%d-%s", i+1, side.Platform))
		// With two ranks a side, collectives pass data on from one architecture to the other and back.
		if request.PerNode == 0 && m.Program == "" && len(request.Node.Hosts()) == 2 {
			request.PerNode = 2
		}
		if m.sessions[i], err = Open(ctx, request); err != nil {
			return err
		}
		if command := m.sessions[i].session.launcher.Command; command != "" {
			return usage.Errorf("--launcher %s: a mixed job needs the stack's own launcher, which starts a daemon for each side; leave the flag out", command)
		}
	}
	return nil
}

// run launches the direction in which a side has rank 0.
func (m *mixedJob) run(ctx context.Context, lead int, env map[string]string) (Direction, Result, error) {
	s, other := m.sessions[lead].session, m.sessions[1-lead].session
	direction := Direction{
		From: m.Sides[lead].Platform, To: m.Sides[1-lead].Platform,
		FromHosts: m.seating.machines(m.seating.hosts[lead]), ToHosts: m.seating.machines(m.seating.hosts[1-lead]),
	}
	if err := s.reach(ctx, other, m.seating, lead, env); err != nil {
		return direction, Result{}, err
	}
	s.say("rank 0 on %s, the last rank on %s", direction.From, direction.To)
	result, err := m.sessions[lead].rounds(ctx, s.Repeat)
	result.Tests = append(result.Tests, m.skipped...)
	order := append(TestNames(), programTest)
	slices.SortStableFunc(result.Tests, func(a, b Test) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	for i := range result.Tests {
		test := &result.Tests[i]
		test.Hosts = m.seating.machines(test.Hosts)
		for j := range test.Cases {
			c := &test.Cases[j]
			c.Direction, c.Hosts = direction.String(), m.seating.machines(c.Hosts)
		}
	}
	direction.Tests = result.Tests
	return direction, result, err
}

// chooseTests takes the tests that cannot run mixed out of the request, and keeps their verdicts.
func (m *mixedJob) chooseTests() error {
	if len(m.Tests) == 0 && m.Program == "" {
		m.Tests = DefaultTests()
	}
	reasons := map[string]string{}
	for _, test := range suite {
		if test.extra && test.name != wireupTest && test.name != soakTest {
			reasons[test.name] = "it tests one install; run it without --against"
		}
	}
	for _, skip := range m.Sides[0].Recipe.Mixed.Skips {
		for _, name := range skip.Tests {
			if !slices.Contains(TestNames(), name) {
				return skip.Pos.Key("tests").Errorf("%s", usage.Unknown("test", name, TestNames()))
			}
			if skip.When.Holds(conditionsOf(m.Sides[0].Install)) {
				reasons[name] = skip.Why
			}
		}
	}
	asked := m.Tests
	m.Tests = nil
	for _, test := range new(tally).tests(TestNames()) {
		switch test.Reason = reasons[test.Name]; {
		case !slices.Contains(asked, test.Name):
		case test.Reason == "":
			m.Tests = append(m.Tests, test.Name)
		default:
			m.skipped = append(m.skipped, test)
		}
	}
	return nil
}

func mergeDirections(results [2]Result) Result {
	merged := Result{Tests: []Test{}, Env: results[0].Env}
	maps.Copy(merged.Env, results[1].Env)
	for i, test := range results[0].Tests {
		back := results[1].Tests[i]
		cases, hosts := append(append([]Case{}, test.Cases...), back.Cases...), union(test.Hosts, back.Hosts)
		if worstCaseFirst(Case{Outcome: back.Outcome}, Case{Outcome: test.Outcome}) < 0 {
			test = back
		}
		test.Cases, test.Hosts = cases, hosts
		merged.Tests = append(merged.Tests, test)
	}
	var both session
	for _, f := range slices.Concat(results[0].Findings, results[1].Findings) {
		both.note(f)
	}
	merged.Findings = both.findings
	return merged
}
