package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// Side is one of the two installs of a mixed job.
type Side struct {
	install.Install
	Platform string
	// RunsOn lists the architectures of the hosts that can run it, its own first.
	RunsOn []string
	// Patches is nil for an install that is not ours, of which they are not known.
	Patches []string
}

func (s Side) placed() launch.Side { return launch.Side{Platform: s.Platform, RunsOn: s.RunsOn} }

// MixedRequest asks for one job across two installs. The Request's own Install is not used.
type MixedRequest struct {
	Request
	Sides [2]Side
}

// mixedJob has a session for each side. Each compiles for its side, and launches one direction.
type mixedJob struct {
	MixedRequest
	placement launch.Placement
	sessions  [2]*Session
	skipped   []result.Test
}

// RunMixed is Run, for a job whose ranks come from two installs of one stack.
func RunMixed(ctx context.Context, request MixedRequest) (result.Mixed, error) {
	m := &mixedJob{MixedRequest: request}
	res, err := m.test(ctx)
	if _, ofStack := errors.AsType[*launch.CompileError](err); err == nil || ofStack {
		return res, err
	}
	return res, node.Failure(ctx, request.Node.Name(), err)
}

func (m *mixedJob) test(ctx context.Context) (res result.Mixed, err error) {
	if err := m.chooseTests(); err != nil {
		return res, err
	}
	if len(m.Tests) == 0 && m.Program == "" {
		res.Smoke = result.Smoke{Tests: m.skipped, Findings: []finding.Finding{}, Env: map[string]string{}}
		return res, nil
	}
	if err := m.open(ctx); err != nil {
		return res, err
	}
	for _, s := range m.sessions {
		if s.tests.Broken() {
			res.Smoke, err = s.Round(ctx)
			return res, err
		}
	}
	sizes, err := m.measureTypes(ctx)
	if err != nil {
		return res, err
	}
	res.Types = sizes.differing()
	if res.Refusal, err = m.refuseProgram(ctx, res.Types); res.Refusal != nil || err != nil {
		return res, err
	}
	if len(res.Types) > 0 {
		m.sessions[0].bed.Say("unsupported between %s and %s, as their sizes differ: %s", m.Sides[0].Platform, m.Sides[1].Platform, typeNames(res.Types))
	}
	faults := m.faultsFor(sizes)
	var results [2]result.Smoke
	for lead := range m.sessions {
		var direction result.Direction
		if direction, results[lead], err = m.run(ctx, lead, faults.workaround()); err != nil {
			return res, err
		}
		res.Directions = append(res.Directions, direction)
	}
	res.Smoke = mergeDirections(results)
	maps.Copy(res.Env, faults.workaround())
	res.WorkedAround = len(faults.workaround()) > 0
	if known := faults.findings(res.Directions); known != nil {
		// The logs' own finding of the mismatch knows neither the patch nor the direction.
		others := slices.DeleteFunc(res.Findings, func(f finding.Finding) bool { return f.ID == result.MismatchID })
		res.Findings = slices.Concat(known, others)
	}
	res.Findings = postmortem.WorstFirst(res.Findings)
	return res, nil
}

func (m *mixedJob) open(ctx context.Context) (err error) {
	if m.Program != "" && filepath.Ext(m.Program) != ".c" {
		return usage.Errorf("--program %s: a mixed job compiles its program for each side; give the C source", m.Program)
	}
	if m.placement, err = launch.Place(m.Node, m.Facts, [2]launch.Side{m.Sides[0].placed(), m.Sides[1].placed()}); err != nil {
		return err
	}
	for i, side := range m.Sides {
		request := m.Request
		request.Install, request.Node, request.Nodes = side.Install, m.placement.LedBy(i), 0
		request.WorkDir = filepath.Join(m.WorkDir, fmt.Sprintf("%d-%s", i+1, side.Platform))
		// With two ranks a side, collectives pass data on from one architecture to the other and back.
		if request.PerNode == 0 && m.Program == "" && len(request.Node.Hosts()) == 2 {
			request.PerNode = 2
		}
		if m.sessions[i], err = Open(ctx, request); err != nil {
			return err
		}
		if command := m.sessions[i].bed.Launcher.Command; command != "" {
			return usage.Errorf("--launcher %s: a mixed job needs the stack's own launcher, which starts a daemon for each side; leave the flag out", command)
		}
	}
	return nil
}

// run launches the direction in which a side has rank 0.
func (m *mixedJob) run(ctx context.Context, lead int, env map[string]string) (result.Direction, result.Smoke, error) {
	s, other := m.sessions[lead].bed, m.sessions[1-lead].bed
	direction := result.Direction{
		From: m.Sides[lead].Platform, To: m.Sides[1-lead].Platform,
		FromHosts: m.placement.Machines(m.placement.Hosts[lead]), ToHosts: m.placement.Machines(m.placement.Hosts[1-lead]),
	}
	if err := s.Join(ctx, other, m.placement, lead, env); err != nil {
		return direction, result.Smoke{}, err
	}
	s.Say("rank 0 on %s, the last rank on %s", direction.From, direction.To)
	res, err := m.sessions[lead].rounds(ctx, max(m.Repeat, 1))
	res.Tests = append(res.Tests, m.skipped...)
	order := append(suites.Names(), result.ProgramTest)
	slices.SortStableFunc(res.Tests, func(a, b result.Test) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	for i := range res.Tests {
		test := &res.Tests[i]
		test.Hosts = m.placement.Machines(test.Hosts)
		for j := range test.Cases {
			c := &test.Cases[j]
			c.Direction, c.Hosts = direction.String(), m.placement.Machines(c.Hosts)
		}
	}
	direction.Tests = res.Tests
	return direction, res, err
}

// chooseTests takes the tests that cannot run mixed out of the request, and keeps their verdicts.
func (m *mixedJob) chooseTests() error {
	if len(m.Tests) == 0 && m.Program == "" {
		m.Tests = suites.Defaults()
	}
	reasons := map[string]string{}
	for _, name := range suites.Names() {
		if !suites.RunsMixed(name) {
			reasons[name] = "it tests one install; run it without --against"
		}
	}
	for _, skip := range m.Sides[0].Recipe.Mixed.Skips {
		for _, name := range skip.Tests {
			if !slices.Contains(suites.Names(), name) {
				return skip.Pos.Key("tests").Errorf("%s", usage.Unknown("test", name, suites.Names()))
			}
			if skip.When.Holds(m.Sides[0].Context()) {
				reasons[name] = skip.Why
			}
		}
	}
	asked := m.Tests
	m.Tests = nil
	for _, name := range suites.Names() {
		switch {
		case !slices.Contains(asked, name):
		case reasons[name] == "":
			m.Tests = append(m.Tests, name)
		default:
			m.skipped = append(m.skipped, suites.Skipped(name, reasons[name]))
		}
	}
	return nil
}

func mergeDirections(results [2]result.Smoke) result.Smoke {
	merged := result.Smoke{Tests: []result.Test{}, Env: results[0].Env}
	maps.Copy(merged.Env, results[1].Env)
	for i, test := range results[0].Tests {
		back := results[1].Tests[i]
		cases, hosts := append(append([]result.Case{}, test.Cases...), back.Cases...), suites.Union(test.Hosts, back.Hosts)
		if suites.Worse(back.Outcome, test.Outcome) {
			test = back
		}
		test.Cases, test.Hosts = cases, hosts
		merged.Tests = append(merged.Tests, test)
	}
	var both postmortem.Findings
	both.Add(slices.Concat(results[0].Findings, results[1].Findings)...)
	merged.Findings = both
	return merged
}
