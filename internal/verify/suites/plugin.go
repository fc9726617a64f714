package suites

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// pluginMismatch explains ranks that never formed a job, where Slurm's plug-in is the cause.
func pluginMismatch(bed *launch.Testbed, t *transcript, end launch.Outcome) (f finding.Finding, found bool) {
	p := bed.Launcher.Plugin
	if len(t.cases) > 0 || p.Name == "" {
		return f, false
	}
	alone := t.firstError != nil && strings.Contains(t.firstError.reason, "rank 0 of 1,")
	if !alone && p.Supports(p.Name) && p.Offers(p.Name) {
		return f, false
	}
	outcome := end.String()
	if t.firstError != nil {
		outcome = t.firstError.reason
	}
	name := bed.Launcher.Name()
	f = finding.Finding{
		ID: postmortem.LauncherMismatch, Severity: finding.Fatal, Confirm: "srun --mpi=list",
		Evidence: fmt.Sprintf("under --mpi=%s the ranks formed no job: %s (%s)", p.Name, outcome, end.Log),
		Cause:    fmt.Sprintf("This %s finds its ranks through %s, and Slurm's plug-in %s does not give it that.", bed.Recipe.Title, strings.Join(p.Supported, " or "), p.Name),
		Remedy:   "Start it with its own launcher, by leaving out --launcher, or build it for a plug-in that Slurm offers.",
	}
	if len(p.Supported) == 0 || p.Supports(p.Name) {
		f.Cause = fmt.Sprintf("This build of %s and this Slurm do not meet through the plug-in %s.", bed.Recipe.Title, p.Name)
	}
	if i := slices.IndexFunc(p.Supported, func(other string) bool { return other != p.Name && p.Offers(other) }); i >= 0 {
		f.Remedy = fmt.Sprintf("Start it with srun --mpi=%s, which here is --launcher %s:%[1]s.", p.Supported[i], name)
	} else if p.Offered != nil {
		f.Remedy += " It offers " + strings.Join(p.Offered, ", ") + "."
	}
	return f, true
}
