// Package diagnose turns facts into findings. A remedy concerns the node, never
// a stack's settings, which the recipes hold.
package diagnose

import (
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
)

// IDs lists those that a node's findings can have.
var IDs = []string{
	"cma-absent", "cma-denied", "cma-opt-in", "cma-user-namespace", "counter-rate-mismatch", "counter-unsteady", "hostname-unresolved",
	"memlock-limit", "mixed-cpus", "no-cycle-counter", "no-verbs-device", "open-files-limit", "page-size", "probe-no-answer",
	"qp-create-failed", "shm-too-small", "shm-unusable", "verbs-no-driver", "verbs-no-permission", "verbs-no-provider",
	"verbs-no-qp-type", "verbs-open-failed", "verbs-port-down", "verbs-untested", "wrong-interface",
}

// Findings lists a node's problems, worst first.
func Findings(f facts.Facts) []finding.Finding {
	var all list
	all.cma(f.CMA)
	all.counter(f.Counter)
	all.verbs(f.Verbs)
	all.memlock(f)
	all.openFiles(f)
	all.sharedMemory(f.SharedMemory)
	all.hostname(f.Hostname)
	all.machine(f)
	for _, unknown := range f.Unknown {
		all.add(noAnswer(unknown))
	}
	order := []finding.Severity{finding.Fatal, finding.Slow, finding.Harmless}
	slices.SortStableFunc(all, func(a, b finding.Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return append([]finding.Finding{}, all...)
}

// Lack says why the node cannot be relied on for cma, counter or verbs, or is nil.
func Lack(f facts.Facts, name string) *finding.Finding {
	flat := f.Flat()
	switch {
	case name == "cma" && flat["cma.access"] != nil:
		return cmaLack(f.CMA)
	case name == "counter" && flat["counter.usable"] != nil:
		return counterLack(f.Counter)
	case name == "verbs" && slices.Contains(flat["verbs.usable"], "true"):
		return nil
	case name == "verbs" && f.Verbs != nil:
		return verbsLack(f.Verbs)
	}
	if i := slices.IndexFunc(f.Unknown, func(u facts.Unknown) bool { return u.Probe == name }); i >= 0 {
		return noAnswer(f.Unknown[i])
	}
	return noAnswer(facts.Unknown{Probe: name, Reason: "it was not measured"})
}

func noAnswer(unknown facts.Unknown) *finding.Finding {
	return &finding.Finding{
		ID: "probe-no-answer", Severity: finding.Harmless,
		Evidence: unknown.Probe + ": " + unknown.Reason,
		Cause:    "The probe gave no answer, so its facts are unknown.",
		Confirm:  "uptime; dmesg | tail",
		Remedy:   "Probe again when the node is idle, or with a longer --timeout. The probes need /proc, and room for a few processes.",
	}
}

type list []finding.Finding

func (l *list) add(f *finding.Finding) {
	if f != nil {
		*l = append(*l, *f)
	}
}

// is holds only for a fact that is known.
func is(fact *bool, value bool) bool { return fact != nil && *fact == value }
