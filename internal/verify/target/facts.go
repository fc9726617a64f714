package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/platform"
)

const (
	contradictionID = "contradicts-platform"
	notProbedID     = "not-probed"
)

// Contradictions words each of the platform's facts that was measured to be otherwise.
func Contradictions(p *platform.Platform, measured facts.Flat) (found []string) {
	for _, definition := range facts.Definitions() {
		name := definition.Name
		declared, got := p.Facts.Values[name], measured[name]
		lacking := slices.DeleteFunc(slices.Clone(declared), func(value string) bool { return slices.Contains(got, value) })
		switch {
		case got == nil || len(lacking) == 0:
		case slices.Contains([]string{"arch", "word_bits", "byte_order"}, name):
			// The compiler decides these, and a machine may run programs of several kinds.
		case slices.Contains([]string{"cpu.features", "slurm.mpi", "verbs.qp_types"}, name):
			found = append(found, fmt.Sprintf("%s lacks %s, which %s declares", name, strings.Join(lacking, ", "), p.Facts.Places[name]))
		case len(lacking) == len(declared):
			found = append(found, fmt.Sprintf("%s is %s, and %s declares %s", name, strings.Join(got, ", "), p.Facts.Places[name], strings.Join(declared, " or ")))
		}
	}
	return found
}

// NodeFindings has one for each way in which a host is not what the platform declares.
func NodeFindings(p *platform.Platform, host facts.Node) (findings []finding.Finding) {
	for _, evidence := range Contradictions(p, host.Facts.Flat()) {
		f := finding.Finding{
			ID: contradictionID, Severity: finding.Harmless, Evidence: evidence,
			Cause:   "The node is not the machine that platform " + p.Name + " describes. A build for the one may fail on the other, and a pass here says less of the platform.",
			Confirm: "mpiport probe " + p.Name + " --json, with the same --on",
			Remedy:  "Use a node of that kind, or correct the platform's facts.",
		}
		if host.Emulated {
			f.Cause = "The emulator does not present what platform " + p.Name + " declares, so the tests here say nothing of that."
			f.Remedy = "Test on the real machine too. For a feature of the CPU, name a model that has it in the platform's cpu."
		}
		findings = append(findings, f)
	}
	return findings
}

// JobFindings says once what holds on several hosts: that they contradict the platform, which may be nil, or were not probed.
func JobFindings(p *platform.Platform, hosts []facts.Node) (findings []finding.Finding) {
	where := map[finding.Finding][]string{}
	for _, host := range hosts {
		var own []finding.Finding
		if host.Error != "" {
			own = append(own, notProbed(host))
		} else if p != nil {
			own = NodeFindings(p, host)
		}
		for _, f := range own {
			if where[f] == nil {
				findings = append(findings, f)
			}
			where[f] = append(where[f], host.Name)
		}
	}
	for i, f := range findings {
		if names := where[f]; len(names) < len(hosts) {
			findings[i].Evidence += " (on " + strings.Join(names, ", ") + ")"
		}
	}
	return findings
}

func notProbed(host facts.Node) finding.Finding {
	return finding.Finding{
		ID: notProbedID, Severity: finding.Harmless, Evidence: "nothing was probed: " + host.Error,
		Cause:   "Without facts, no run-time setting that depends on one was applied, and the node was not held against the platform.",
		Confirm: "mpiport probe, with the same platform and --on",
		Remedy:  "None is needed if the tests pass. If large messages fail, turn the stack's use of CMA off in a [[run]] rule of a site's recipe.",
	}
}
