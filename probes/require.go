package probes

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/probes/internal/diagnose"
)

// Requirements lists the names that Require takes.
func Requirements() []string { return facts.Requirements() }

// Require makes a fatal finding of each named thing that the node lacks, or is
// not known to have. CMA that needs PR_SET_PTRACER counts as present.
func Require(node *facts.Node, names []string) {
	if node.Error != "" {
		return
	}
	for _, name := range names {
		lack := diagnose.Lack(node.Facts, name)
		if !slices.Contains(facts.Requirements(), name) {
			lack = &finding.Finding{
				ID: "unknown-requirement", Evidence: name, Cause: "No probe has this name.",
				Confirm: "mpiprobe --help", Remedy: "Require one of: " + strings.Join(facts.Requirements(), ", ") + ".",
			}
		}
		if lack == nil {
			continue
		}
		// The milder finding for the same lack gives way.
		node.Findings = slices.DeleteFunc(slices.Clone(node.Findings), func(f finding.Finding) bool {
			return f.ID == lack.ID && strings.HasPrefix(f.Evidence, lack.Evidence)
		})
		lack.Severity = finding.Fatal
		lack.Evidence += " (" + name + " is required)"
		node.Findings = slices.Insert(node.Findings, 0, *lack)
	}
}

// Failed reports whether a node could not be probed or has a fatal finding.
func Failed(report facts.Report) bool {
	return slices.ContainsFunc(report.Nodes, func(node facts.Node) bool {
		return node.Error != "" || slices.ContainsFunc(node.Findings, func(f finding.Finding) bool {
			return f.Severity == finding.Fatal
		})
	})
}
