package compare

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/table"
)

// maxHostsShown keeps a fault of the whole fabric to one line.
const maxHostsShown = 8

// WriteText prints the failure rates, the speeds, the failures and the advice.
func (r Report) WriteText(out io.Writer) error {
	w := &strings.Builder{}
	rates := [][]string{{"STACK", "VERSION", "RUNS", "FAILED", "RATE", "95% INTERVAL", "PREFIX"}}
	speeds := [][]string{{"STACK", "TRANSPORT", "LATENCY us (QUARTILES)", "BANDWIDTH MB/s (QUARTILES)"}}
	for _, s := range r.Stacks {
		rates = append(rates, printable.Lines([]string{
			s.Name, s.Version, strconv.Itoa(s.Runs), strconv.Itoa(s.Failures), percent(s.FailureRate),
			percent(s.Interval.Low) + " to " + percent(s.Interval.High), s.Prefix,
		}))
		for _, speed := range s.Speeds {
			speeds = append(speeds, printable.Lines([]string{s.Name, speed.Transport, speed.Latency.text(), speed.Bandwidth.text()}))
		}
	}
	for _, rows := range [][][]string{rates, speeds} {
		if len(rows) == 1 {
			continue
		}
		if err := table.Write(w, rows); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	for _, s := range r.Stacks {
		s.writeFailures(w)
	}
	r.writeAdvice(w)
	_, err := io.WriteString(out, w.String())
	return err
}

func (s *Spread) text() string {
	if s == nil {
		return "-"
	}
	return fmt.Sprintf("%s (%s to %s)", significant(s.Median), significant(s.Q1), significant(s.Q3))
}

func (s *Stack) writeFailures(w io.Writer) {
	if s.Failures == 0 {
		return
	}
	fmt.Fprintf(w, "Failures of %s\n", printable.Line(s.Name))
	for _, c := range s.ByCause {
		fmt.Fprintln(w, printable.Line(fmt.Sprintf("  by cause: %s %d, in %s: %s", c.Cause, c.Failures, strings.Join(c.Tests, ", "), c.Reason)))
		for _, detail := range []string{c.Remedy, c.Log} {
			if detail != "" {
				fmt.Fprintln(w, "            "+printable.Line(detail))
			}
		}
	}
	var hosts []string
	for _, h := range s.ByHost[:min(len(s.ByHost), maxHostsShown)] {
		hosts = append(hosts, fmt.Sprintf("%s %d", printable.Line(h.Host), h.Failures))
	}
	if more := len(s.ByHost) - len(hosts); more > 0 {
		hosts = append(hosts, fmt.Sprintf("and %d more in --json", more))
	}
	fmt.Fprintf(w, "  by host:  %s\n\n", strings.Join(hosts, ", "))
}

func (r Report) writeAdvice(w io.Writer) {
	switch r.Verdict {
	case Recommend:
		fmt.Fprintf(w, "Recommended: %s\n", printable.Line(*r.Recommended))
	case CannotTell:
		fmt.Fprintf(w, "The data cannot tell. It needs about %d more runs of each stack.\n", r.MoreRuns)
	case AllFail:
		fmt.Fprintln(w, "No stack can be recommended.")
	}
	for _, reason := range r.Reasons {
		fmt.Fprintln(w, "  "+printable.Line(reason))
	}
	if len(r.Nodes) > 0 {
		where := printable.Line(strings.Join(r.Nodes, ", "))
		if r.Emulated {
			where += ", emulated"
		}
		fmt.Fprintf(w, "\nThe runs took %s on %s, and are kept in %s\n", progress.Clock(time.Duration(r.Seconds*float64(time.Second))), where, r.File)
	}
	resume := "mpiport compare --resume " + shellescape.Quote(r.File)
	if !r.Complete {
		fmt.Fprintln(w, "This comparison is not finished. To go on: "+resume)
	} else if r.Verdict == CannotTell {
		fmt.Fprintf(w, "To add the runs: %s --runs %d\n", resume, min(fewestRuns(r.Stacks)+r.MoreRuns, maxRuns))
	}
}
