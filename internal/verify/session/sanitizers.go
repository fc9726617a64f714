package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
	"github.com/mpiport/mpiport/internal/verify/sanitizer"
)

// sanitizerReader adds one job's sanitizer reports to what the log rules find. Those of a sanitized
// install are files on the hosts. Any other's, and a runtime's that cannot start, are in the job's output.
type sanitizerReader struct {
	*postmortem.LogReader
	bed      *launch.Testbed
	log      string
	findings *postmortem.Findings
	// failure is why some reports may be missing.
	failure error
}

func (r *sanitizerReader) reportsFile() string {
	return strings.TrimSuffix(r.log, ".log") + ".sanitizer.log"
}

// Collecting implements launch.Collector.
func (r *sanitizerReader) Collecting(ctx context.Context, job node.Job) node.Job {
	if len(recipe.Sanitizers(r.bed.Options)) > 0 {
		job.Env = slices.Concat(job.Env, sanitizer.Env(append(r.bed.Env.Pairs(), job.Env...)))
		job.Collect = func(sessions []node.Session) { r.failure = sanitizer.Collect(ctx, sessions, r.reportsFile()) }
	}
	return job
}

func (r *sanitizerReader) End() {
	r.LogReader.End()
	collected, err := sanitizer.ReadFile(r.reportsFile())
	r.add(r.reportsFile(), collected)
	r.add(r.log, r.SanitizerReports())
	if err = cmp.Or(r.failure, err); err != nil {
		r.findings.Add(finding.Finding{
			ID: "sanitizer-reports-lost", Severity: finding.Fatal, Evidence: printable.Line(err.Error()) + " (" + r.log + ")",
			Cause:   "A job's sanitizer reports could not be brought from its hosts, so its pass proves nothing.",
			Confirm: "df " + shellescape.Quote(r.bed.WorkDir),
			Remedy:  "Make room here and in the hosts' TMPDIR, see that they have sh and cat, and run the tests again.",
		})
	}
}

func (r *sanitizerReader) add(log string, reports []sanitizer.Report) {
	if len(reports) == 0 {
		return
	}
	known := slices.DeleteFunc(slices.Clone(r.bed.Recipe.KnownReports), func(k recipe.KnownReport) bool {
		return len(r.bed.Conditions.Choose([]recipe.Setting{{Rule: k.Rule}})) == 0
	})
	for _, report := range reports {
		f := report.Finding(log, known)
		f.Evidence += " (" + log + ")"
		r.findings.Add(f)
	}
}
