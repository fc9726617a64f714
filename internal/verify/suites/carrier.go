package suites

import (
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// checkCarrier keeps a transport from passing when another carried the bytes, as
// it would with a build that ignores the recipe's settings.
func checkCarrier(r *Runner, transport recipe.Transport, steps []step, cases []Case) {
	learnRoute(r, transport, steps, cases)
	var mismatch string
	for i := range cases {
		switch c := &cases[i]; {
		case !steps[i].sweep && !steps[i].counters:
			c.Counters = nil
		case c.Verdict != result.Pass:
		case transport.Carrier == recipe.Verbs && !deviceMoved(c.Counters):
			c.fail(result.Launch, "the counters of verbs device "+r.bed.Device()+" did not move with the sweep, so the bytes went another way")
		case mismatch == "":
			mismatch = tcpMismatch(transport.Carrier, c.Counters)
		}
	}
	if mismatch == "" || transport.Required {
		return
	}
	for i := range cases {
		if c := &cases[i]; c.Verdict == result.Pass {
			*c = Case{Case: result.Case{Transport: c.Transport, Buffer: c.Buffer, Counters: c.Counters, Emulated: c.Emulated, Outcome: result.Outcome{
				Verdict: result.Skip, Reason: "the recipe's settings did not select " + transport.Name, Log: c.Log,
			}}}
		}
	}
	r.Findings.Add(finding.Finding{
		ID: "transport-not-selected", Severity: finding.Harmless, Evidence: mismatch,
		Cause:   "This build ignores the settings that select " + transport.Name + ", so that transport was not tested.",
		Confirm: launch.ShellLine(nil, []string{"grep", result.TCPCounter, cases[0].Log}),
		Remedy:  fmt.Sprintf("Add a [[transport]] named %s with this build's settings to recipes/%s.toml in a site directory.", transport.Name, r.bed.Recipe.Name),
	})
}

// deviceMoved asks for the packets of one large message at least, so that setting a connection up is not enough.
func deviceMoved(counters []result.Counter) bool {
	const largestPacket = 4096
	return slices.ContainsFunc(counters, func(c result.Counter) bool {
		return c.Name != result.TCPCounter && c.Moved() >= recipe.MaxMessageBytes/largestPacket
	})
}

// tcpMismatch is empty if all is well, or if TCP was not counted.
func tcpMismatch(carrier recipe.Carrier, counters []result.Counter) string {
	i := slices.IndexFunc(counters, func(c result.Counter) bool { return c.Name == result.TCPCounter })
	if i < 0 || carrier == "" {
		return ""
	}
	// Rank 0 sends twice this in any sweep, and a launcher's own traffic is far less.
	usedTCP := counters[i].Moved() >= recipe.MaxMessageBytes
	if usedTCP == (carrier == recipe.TCP) {
		return ""
	}
	return fmt.Sprintf("rank 0 sent %d bytes over TCP in a sweep that was meant for %s", counters[i].Moved(), carrier)
}
