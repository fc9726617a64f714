package sanitizer

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Finding judges a report in the named log, given the recipe's entries that apply. Two of one site have the same id and cause.
func (r Report) Finding(log string, known []recipe.KnownReport) finding.Finding {
	m := meanings[r.Kind]
	f := finding.Finding{
		ID: "sanitizer-" + string(r.Kind), Severity: m.severity, Evidence: r.evidence(), Line: r.Line, Cause: m.cause, Remedy: m.cure,
		Confirm: fmt.Sprintf("tail -n +%d %s | head -n 40", r.Line, shellescape.Quote(log)),
	}
	if i := slices.IndexFunc(known, func(k recipe.KnownReport) bool { return k.Covers(r.Kind, r.Site.File, r.Site.Function) }); i >= 0 {
		f.Severity, f.Cause = finding.Known, strings.TrimSpace(known[i].Why)
		if f.Remedy += fmt.Sprintf(" It fails nothing, as %s lists it.", known[i].Pos); known[i].Harmless {
			f.Severity, f.Remedy = finding.Harmless, fmt.Sprintf("None is needed; %s lists it.", known[i].Pos)
		}
	} else if f.Severity == finding.Fatal && r.Site.File != "" {
		f.Remedy += " Once reviewed, a report in the stack can be listed as a [[known_report]] of its recipe."
	}
	if where := r.Site.where(); where != "" {
		f.Cause = printable.Line(where) + ": " + f.Cause
	}
	return f
}

func (r Report) evidence() string {
	text := printable.Line(r.Message)
	if r.Site != (Place{}) {
		text = printable.Line(r.Site.String()) + ": " + text
	}
	var callers []string
	for _, caller := range r.Callers {
		if caller.Function != "" {
			callers = append(callers, caller.Function)
		}
	}
	if callers != nil {
		text += "; called from " + printable.Line(strings.Join(callers, " < "))
	}
	return text
}
