package probes

import (
	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/probes/internal/diagnose"
)

// AdapterFindings lists the problems of adapters that something else has described, such as ibv_devinfo.
func AdapterFindings(verbs *facts.Verbs) []finding.Finding {
	return diagnose.Findings(facts.Facts{Verbs: verbs})
}
