package scale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
)

const (
	probeCommand   = "mpiport probe --on NODE --json > facts.json"
	useAlternative = "Take one of the layouts that fit."
)

// findings lists the reasons against the job, and then the warnings.
func (j job) findings(checks []Check) []finding.Finding {
	fatal, warnings := []finding.Finding{}, []finding.Finding{}
	for _, c := range checks {
		switch c.Verdict {
		case Over:
			fatal = append(fatal, j.exceeded(c, checks))
		case Near:
			warnings = append(warnings, j.near(c))
		case Unknown:
			warnings = append(warnings, j.unknown(c))
		case Within:
		}
		if soft := j.hardware.softFiles; c.resource == openFiles && c.Verdict != Over && soft.known() && c.Needed > soft.most {
			warnings = append(warnings, finding.Finding{
				ID: "open-files-limit", Severity: finding.Harmless,
				Evidence: fmt.Sprintf("%s %s exceed the soft limit of %s (%s)", commas(c.Needed), c.What, commas(soft.most), soft.source),
				Cause:    "Each connection is a socket." + j.worstCase(), Confirm: "ulimit -Sn",
				Remedy: fmt.Sprintf("Run ulimit -n %d where the ranks start.", c.Needed),
			})
		}
	}
	return append(append(fatal, warnings...), j.hardwareWarnings()...)
}

func (j job) exceeded(c Check, all []Check) finding.Finding {
	f := finding.Finding{Severity: finding.Fatal, Evidence: fmt.Sprintf("%s %s exceed the limit of %s", commas(c.Needed), c.What, commas(*c.Limit))}
	switch c.resource {
	case queuePairs:
		f.ID, f.Confirm = "qp-create-failed", "ibv_devinfo -v | grep -w max_qp"
		f.Cause = "All processes of a node share its adapter's queue pairs, so ibv_create_qp fails once they are used up." + j.worstCase()
		f.Remedy = "The limit is the adapter's, and no constant in the stack raises it. " + useAlternative
	case openFiles:
		f.ID, f.Confirm = "open-files-limit", "ulimit -Hn"
		f.Cause = "Each connection is a socket." + j.worstCase()
		f.Remedy = fmt.Sprintf("Have the hard limit of nofile raised to %d on every node. Or: %s", c.Needed, useAlternative)
	default:
		f.ID, f.Cause, f.Remedy, f.Confirm = "rank-limit", c.rule.Why, c.rule.Raising, confirmRule(c)
		if i := slices.IndexFunc(all, func(c Check) bool { return c.resource == queuePairs && c.Verdict == Over }); i >= 0 {
			f.Remedy += fmt.Sprintf(" Even with no such limit the job would fail, for want of %s %s.", commas(all[i].Needed), all[i].What)
		}
	}
	return f
}

func confirmRule(c Check) string {
	return cmp.Or(c.rule.Confirm, "Start a program that only initialises and exits, at this size.")
}

func (j job) near(c Check) finding.Finding {
	f := finding.Finding{
		ID: "near-rank-limit", Severity: finding.Harmless,
		Evidence: fmt.Sprintf("%s %s are %d%% of the limit of %s", commas(c.Needed), c.What, percent(c.Needed, *c.Limit), commas(*c.Limit)),
		Cause:    cmp.Or(c.rule.Why, "A rank is a C int."), Confirm: confirmRule(c), Remedy: "The job fits this limit, but can hardly grow.",
	}
	switch c.resource {
	case queuePairs:
		f.ID, f.Confirm = "near-qp-limit", fmt.Sprintf("mpiport probe --on NODE --qp-stress %d", c.Needed)
		f.Cause = "An adapter can give out below its max_qp, and file systems and other jobs hold QPs too." + j.worstCase()
		f.Remedy = "Measure what the adapter really gives, or leave room with fewer processes a node or another --model."
	case openFiles:
		f.ID, f.Confirm, f.Cause = "near-open-files-limit", "ulimit -Hn", "Each connection is a socket, and the program opens files too."+j.worstCase()
	}
	return f
}

func percent(part, whole int64) int { return int(float64(part) * 100 / float64(whole)) }

func (j job) unknown(c Check) finding.Finding {
	f := finding.Finding{Severity: finding.Harmless, Evidence: fmt.Sprintf("%s %s were compared with no limit", commas(c.Needed), c.What), Confirm: probeCommand}
	if c.resource == openFiles {
		f.ID, f.Cause = "open-files-limit-unknown", "The nodes' limit of open files is not known."+j.worstCase()
		f.Remedy = "Give --facts from a compute node, or compare ulimit -Hn there."
		return f
	}
	f.ID, f.Remedy = "qp-limit-unknown", "Give --facts from a compute node, or --max-qp with the max_qp that ibv_devinfo -v prints there."
	f.Cause = "No adapter's limit is known."
	if len(j.Facts) > 0 {
		f.Cause = "The facts hold no adapter with a max_qp."
	}
	f.Cause += fmt.Sprintf(" Common adapters allow %s or %s.", commas(smallMaxQP), commas(2*smallMaxQP)) + j.worstCase()
	return f
}

func (j job) worstCase() string {
	if !j.model.OnDemand || j.Peers > 0 {
		return ""
	}
	return " This is the worst case, in which every process talks to every other; --peers counts fewer."
}

func (j job) hardwareWarnings() []finding.Finding {
	var warnings []finding.Finding
	h := j.hardware
	if missing := h.withoutQPLimit; len(missing) > 0 && h.qps.known() && j.qpsPerNode().value > 0 {
		warnings = append(warnings, finding.Finding{
			ID: "qp-limit-unknown", Severity: finding.Harmless, Confirm: probeCommand,
			Evidence: fmt.Sprintf("no max_qp from %s, such as %s", plural(int64(len(missing)), "node"), strings.Join(missing[:min(len(missing), 3)], ", ")),
			Cause:    "The limit is that of the other nodes.", Remedy: "Probe those nodes again, or leave them out of the job.",
		})
	}
	if busy := times(j.PPN, j.Threads); h.cpus.known() && busy > h.cpus.most {
		warnings = append(warnings, finding.Finding{
			ID: "oversubscribed", Severity: finding.Slow, Confirm: "nproc",
			Evidence: fmt.Sprintf("%s a node, and %s has %s", plural(busy, "thread"), h.cpus.source, plural(h.cpus.most, "CPU")),
			Cause:    "Ranks that wait by spinning take the CPUs of those that work.", Remedy: "Use more nodes with fewer processes each.",
		})
	}
	return warnings
}
