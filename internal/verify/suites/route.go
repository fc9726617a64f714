package suites

import (
	"context"
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// otherCarrier took the bytes between hosts, and is neither TCP nor the verbs device.
const otherCarrier recipe.Carrier = "other"

// route is what the counters have shown of a transport.
type route struct {
	carrier    recipe.Carrier
	anyCarrier bool
	// fallback is set if the transport is required, and was not seen to carry the bytes.
	fallback string
}

func checkTransports(r *recipe.Recipe, named []string) error {
	if len(named) > 0 && len(r.OwnTests) > 0 {
		return usage.Errorf("--transport: %s is no MPI, and its tests cannot tell what carried them; leave the flag out", r.Name)
	}
	names := []string{launch.DefaultTransport.Name}
	for _, transport := range r.Transports {
		names = append(names, transport.Name)
	}
	for _, name := range named {
		if !slices.Contains(names, name) {
			return usage.Errorf("--transport: %s", usage.Unknown(r.Name+" transport", name, Union(names)))
		}
	}
	return nil
}

// chosenTransports lists the usable ones that were named, or else all. One that was named is required.
func (r *Runner) chosenTransports() []recipe.Transport {
	usable := slices.Clone(r.bed.Transports())
	if len(r.Transports) == 0 {
		return usable
	}
	if !slices.ContainsFunc(usable, isNamed(launch.DefaultTransport.Name)) {
		usable = append(usable, launch.DefaultTransport)
	}
	usable = slices.DeleteFunc(usable, func(t recipe.Transport) bool { return !slices.Contains(r.Transports, t.Name) })
	for i := range usable {
		usable[i].Required = true
	}
	return usable
}

// soleTransport is for a program that runs once: the first that was named, or else the stack's own choice.
func (r *Runner) soleTransport() recipe.Transport {
	chosen := r.chosenTransports()
	for _, name := range r.Transports {
		if i := slices.IndexFunc(chosen, isNamed(name)); i >= 0 {
			return chosen[i]
		}
	}
	return launch.DefaultTransport
}

func isNamed(name string) func(recipe.Transport) bool {
	return func(t recipe.Transport) bool { return t.Name == name }
}

func failUnusableTransports(r *Runner, round int) {
	for _, name := range Union(r.Transports) {
		if slices.ContainsFunc(r.chosenTransports(), isNamed(name)) {
			continue
		}
		c := Case{Case: result.Case{Transport: name}}
		c.fail(result.Launch, name+" cannot be used with this install on these hosts")
		r.failAll(round, c)
		r.Findings.Add(finding.Finding{
			ID: "transport-fallback", Severity: finding.Fatal, Evidence: c.Reason,
			Cause:   fmt.Sprintf("No [[transport]] named %s in recipe %s applies: the build, the number of hosts or their facts do not meet its conditions.", name, r.bed.Recipe.Name),
			Confirm: "mpiport probe, with the same node",
			Remedy:  "Build the stack with that transport and test it on hosts that have it, or leave out --transport.",
		})
	}
}

// tcpForbidden is the recipe's reason why a transport without a carrier of its own must not go over TCP here, or empty.
func tcpForbidden(bed *launch.Testbed, transport recipe.Transport) string {
	if transport.Carrier != "" || len(bed.Hosts) == 1 || len(bed.Conditions.Hosts) == 0 {
		return ""
	}
	for _, rule := range bed.Recipe.ForbidTCP {
		unmet := func(host facts.Node) bool {
			alone := bed.Conditions
			alone.Hosts = []facts.Node{host}
			return !alone.OnAnyHost(rule.When)
		}
		if !slices.ContainsFunc(bed.Conditions.Hosts, unmet) {
			return rule.Why
		}
	}
	return ""
}

// probeRoute sweeps a transport that must not fall back, if the tests themselves would not show whether it does.
func probeRoute(ctx context.Context, r *Runner, transport recipe.Transport, steps []step) error {
	checked := (transport.Required && transport.Carrier != "") || tcpForbidden(r.bed, transport) != ""
	if !checked || slices.ContainsFunc(steps, func(s step) bool { return s.sweep }) {
		return nil
	}
	c, err := r.runStep(ctx, transport, suitePerNode(r.bed), step{test: lookup("pingpong"), buffer: "heap"})
	if _, learnt := r.routes[transport.Name]; err == nil && !learnt {
		r.routes[transport.Name] = route{fallback: fmt.Sprintf("the sweep that was to show what carries the bytes failed: %s (%s)", c.Reason, c.Log)}
	}
	return err
}

// learnRoute goes by the first sweep that ran to its end.
func learnRoute(r *Runner, transport recipe.Transport, steps []step, cases []Case) {
	for i, c := range cases {
		if !steps[i].sweep || c.Verdict != result.Pass {
			continue
		}
		seen := route{carrier: carrierOf(r.bed, c.Counters), anyCarrier: transport.Carrier == ""}
		cause := "The stack could not or would not use " + transport.Name + ", and silently took another way."
		if why := tcpForbidden(r.bed, transport); why != "" && seen.carrier == recipe.TCP {
			seen.fallback, cause = "the stack's own choice fell back to TCP", why+" Yet its traffic went over TCP, at a fraction of the speed."
		} else if transport.Required && !seen.anyCarrier && seen.carrier != "" && seen.carrier != transport.Carrier {
			seen.fallback = fmt.Sprintf("the bytes went through %s, and not %s", seen.carrier, transport.Carrier)
		}
		if r.routes[transport.Name] = seen; seen.fallback != "" {
			r.Findings.Add(finding.Finding{
				ID: "transport-fallback", Severity: finding.Fatal, Evidence: transport.Name + ": " + seen.fallback, Cause: cause,
				Confirm: launch.ShellLine(nil, []string{"grep", "counter", c.Log}),
				Remedy:  "See that the stack's fabric library finds the device on each host, and that no variable or site file of the stack rules it out.",
			})
		}
		return
	}
}

// carrierOf is empty where nothing was counted.
func carrierOf(bed *launch.Testbed, counters []result.Counter) recipe.Carrier {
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
	case len(bed.Hosts) == 1:
		return recipe.Memory
	}
	return otherCarrier
}

// record adds a case to the tally, with what is known of its transport.
func (r *Runner) record(test string, round int, c Case) {
	seen := r.routes[c.Transport]
	c.Carrier = seen.carrier
	if seen.fallback != "" && c.Verdict == result.Pass {
		c.fail(result.Launch, seen.fallback)
		c.LastGoodBytes = nil
	}
	r.tally.add(test, round, c)
}

func (r *Runner) overEachTransport(run func(recipe.Transport) (Case, error)) ([]Case, error) {
	var cases []Case
	for _, transport := range r.chosenTransports() {
		c, err := run(transport)
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, nil
}
