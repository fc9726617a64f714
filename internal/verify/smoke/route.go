package smoke

import (
	"context"
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// otherCarrier took the bytes between hosts, and is neither TCP nor the verbs device.
const otherCarrier recipe.Carrier = "other"

// route is what the counters have shown of a transport.
type route struct {
	carrier    recipe.Carrier
	unpromised bool
	// fallback is set if the transport is required, and was not seen to carry the bytes.
	fallback string
}

func (s *session) checkTransports() error {
	if len(s.Transports) > 0 && len(s.Recipe.OwnTests) > 0 {
		return usage.Errorf("--transport: %s is no MPI, and its tests cannot tell what carried them; leave the flag out", s.Recipe.Name)
	}
	names := []string{defaultTransport.Name}
	for _, transport := range s.Recipe.Transports {
		names = append(names, transport.Name)
	}
	for _, name := range s.Transports {
		if !slices.Contains(names, name) {
			return usage.Errorf("--transport: %s", usage.Unknown(s.Recipe.Name+" transport", name, union(names)))
		}
	}
	return nil
}

// chosenTransports lists the usable ones that were named, or else all. One that was named is required.
func (s *session) chosenTransports() []recipe.Transport {
	usable := slices.Clone(s.transports())
	if len(s.Transports) == 0 {
		return usable
	}
	if !slices.ContainsFunc(usable, isNamed(defaultTransport.Name)) {
		usable = append(usable, defaultTransport)
	}
	usable = slices.DeleteFunc(usable, func(t recipe.Transport) bool { return !slices.Contains(s.Transports, t.Name) })
	for i := range usable {
		usable[i].Required = true
	}
	return usable
}

// soleTransport is for a program that runs once: the first that was named, or else the stack's own choice.
func (s *session) soleTransport() recipe.Transport {
	chosen := s.chosenTransports()
	for _, name := range s.Transports {
		if i := slices.IndexFunc(chosen, isNamed(name)); i >= 0 {
			return chosen[i]
		}
	}
	return defaultTransport
}

func isNamed(name string) func(recipe.Transport) bool {
	return func(t recipe.Transport) bool { return t.Name == name }
}

func (s *session) failUnusableTransports(round int) {
	for _, name := range union(s.Transports) {
		if slices.ContainsFunc(s.chosenTransports(), isNamed(name)) {
			continue
		}
		c := Case{Case: result.Case{Transport: name}}
		c.fail(result.Launch, name+" cannot be used with this install on these hosts")
		for _, test := range s.testNames() {
			s.tally.add(test, round, c)
		}
		s.findings.Add(finding.Finding{
			ID: "transport-fallback", Severity: finding.Fatal, Evidence: c.Reason,
			Cause:   fmt.Sprintf("No [[transport]] named %s in recipe %s applies: the build, the number of hosts or their facts do not meet its conditions.", name, s.Recipe.Name),
			Confirm: "mpiport probe, with the same node",
			Remedy:  "Build the stack with that transport and test it on hosts that have it, or leave out --transport.",
		})
	}
}

// tcpBan is the recipe's reason why a transport without a carrier of its own must not go over TCP here, or empty.
func (s *session) tcpBan(transport recipe.Transport) string {
	if transport.Carrier != "" || len(s.hosts) == 1 || len(s.conditions.Hosts) == 0 {
		return ""
	}
	for _, rule := range s.Recipe.ForbidTCP {
		unmet := func(host facts.Node) bool {
			alone := s.conditions
			alone.Hosts = []facts.Node{host}
			return !alone.OnAnyHost(rule.When)
		}
		if !slices.ContainsFunc(s.conditions.Hosts, unmet) {
			return rule.Why
		}
	}
	return ""
}

// witnessRoute sweeps a transport that must not fall back, if the tests themselves would not show whether it does.
func (s *session) witnessRoute(ctx context.Context, transport recipe.Transport, steps []step) error {
	checked := (transport.Required && transport.Carrier != "") || s.tcpBan(transport) != ""
	if !checked || slices.ContainsFunc(steps, func(s step) bool { return s.sweep }) {
		return nil
	}
	c, err := s.runAlone(ctx, transport, s.suitePerNode(), step{testKind: testKind{name: "pingpong", sweep: true, pair: true}, buffer: "heap"})
	if _, learnt := s.routes[transport.Name]; err == nil && !learnt {
		s.routes[transport.Name] = route{fallback: fmt.Sprintf("the sweep that was to show what carries the bytes failed: %s (%s)", c.Reason, c.Log)}
	}
	return err
}

// learnRoute goes by the first sweep that ran to its end.
func (s *session) learnRoute(transport recipe.Transport, steps []step, cases []Case) {
	for i, c := range cases {
		if !steps[i].sweep || c.Verdict != result.Pass {
			continue
		}
		r := route{carrier: s.carrierOf(c.Counters), unpromised: transport.Carrier == ""}
		cause := "The stack could not or would not use " + transport.Name + ", and took another way without a word."
		if ban := s.tcpBan(transport); ban != "" && r.carrier == recipe.TCP {
			r.fallback, cause = "the stack's own choice fell back to TCP", ban+" Yet its traffic went over TCP, at a fraction of the speed."
		} else if transport.Required && !r.unpromised && r.carrier != "" && r.carrier != transport.Carrier {
			r.fallback = fmt.Sprintf("the bytes went through %s, and not %s", r.carrier, transport.Carrier)
		}
		if s.routes[transport.Name] = r; r.fallback != "" {
			s.findings.Add(finding.Finding{
				ID: "transport-fallback", Severity: finding.Fatal, Evidence: transport.Name + ": " + r.fallback, Cause: cause,
				Confirm: shellLine(nil, []string{"grep", "counter", c.Log}),
				Remedy:  "See that the stack's fabric library finds the device on each host, and that no variable or site file of the stack rules it out.",
			})
		}
		return
	}
}

// carrierOf is empty where nothing was counted.
func (s *session) carrierOf(counters []result.Counter) recipe.Carrier {
	// Less than a whole sweep, as a ring may send only every other size to another host.
	const enough = recipe.MaxMessageBytes / 4
	i := slices.IndexFunc(counters, func(c result.Counter) bool { return c.Name == result.TCPCounter })
	switch {
	case i >= 0 && counters[i].Moved() >= enough:
		return recipe.TCP
	case deviceMoved(counters):
		return recipe.Verbs
	case i < 0:
		return ""
	case len(s.hosts) == 1:
		return recipe.Memory
	}
	return otherCarrier
}

// record adds a case to the tally, with what is known of its transport.
func (s *session) record(test string, round int, c Case) {
	r := s.routes[c.Transport]
	c.Carrier = r.carrier
	if r.fallback != "" && c.Verdict == result.Pass {
		c.fail(result.Launch, r.fallback)
		c.LastGoodBytes = nil
	}
	s.tally.add(test, round, c)
}
