package scale

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/table"
)

// WriteText prints the answer, its arithmetic, its reasons and the alternatives.
func (r Report) WriteText(out io.Writer) error {
	w := &strings.Builder{}
	fmt.Fprintf(w, "%s: %s, %s\n", r.answer(), strings.TrimSpace(r.Stack+" "+r.Version), r.shape())
	fmt.Fprintf(w, "Model %s: %s\n\n", r.Model, r.About)
	var rows [][]string
	for _, c := range r.Checks {
		limit := "limit not known"
		if c.Limit != nil {
			limit = fmt.Sprintf("%s the limit of %s (%s)", c.Verdict, commas(*c.Limit), c.Source)
		}
		rows = append(rows, []string{"  " + c.What, c.Arithmetic + " = " + commas(c.Needed), limit})
	}
	if err := table.Write(w, rows); err != nil {
		return err
	}
	for _, f := range r.Findings {
		label := "warning"
		if f.Severity == finding.Fatal {
			label = "fatal"
		}
		fmt.Fprintf(w, "\n%s %s: %s\n  %s\n  %s\n", label, f.ID, f.Evidence, f.Cause, f.Remedy)
	}
	switch {
	case r.Fits:
		fmt.Fprintln(w, "\nSettings:")
		writeSettings(w, r.Settings)
	case len(r.Alternatives) == 0:
		fmt.Fprintln(w, "\nNo layout near this one fits.")
	default:
		fmt.Fprintln(w, "\nThe nearest layouts that fit:")
	}
	for i, a := range r.Alternatives {
		fmt.Fprintf(w, "\n%d. %s: %s = %s, %s a node\n", i+1, a.Change, a.shape(), plural(a.Processes, "process"), plural(a.QPsPerNode, "QP"))
		for _, note := range a.Notes {
			fmt.Fprintln(w, "   "+note)
		}
		writeSettings(w, a.Settings)
	}
	if others := slices.DeleteFunc(slices.Clone(r.Models), func(name string) bool { return name == r.Model }); len(others) > 0 {
		fmt.Fprintf(w, "\nFor a build that connects otherwise, --model takes: %s\n", strings.Join(others, ", "))
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func (r Report) answer() string {
	if !r.Fits {
		return "No, it does not fit"
	}
	if i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Verdict == Unknown }); i >= 0 {
		return "It fits the stack, but the limit on " + r.Checks[i].What + " is not known"
	}
	return "Yes, it fits"
}

func (s Sizing) shape() string {
	shape := plural(s.Nodes, "node") + " x " + commas(s.PPN)
	if s.Threads > 1 {
		shape += " (" + plural(s.Threads, "thread") + " each)"
	}
	return shape
}

func writeSettings(w io.Writer, s Settings) {
	for _, row := range s.lines() {
		fmt.Fprintf(w, "   %-10s %s\n", row[0]+":", row[1])
	}
}
