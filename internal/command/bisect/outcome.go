package bisect

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/table"
)

// Conclusion is how a bisect ended.
type Conclusion string

// The conclusions.
const (
	Found Conclusion = "found"
	// Range means that skipped revisions hide which one is the first bad one.
	Range Conclusion = "range"
	// Unconfirmed means that an end is not what it was said to be.
	Unconfirmed Conclusion = "unconfirmed"
	// Stopped means that the node or this machine failed. The bisect can be resumed.
	Stopped Conclusion = "stopped"
)

// Outcome is what a search found.
type Outcome struct {
	Verdict Conclusion `json:"verdict"`
	// Error says why it is unconfirmed or stopped.
	Error string `json:"error,omitempty"`
	// FirstBad is set only when it is known. Candidates are all that it may be, oldest first.
	FirstBad   string   `json:"first_bad,omitempty"`
	LastGood   string   `json:"last_good,omitempty"`
	Candidates []string `json:"candidates"`
	// FailureRate was measured at the bad end.
	FailureRate float64 `json:"failure_rate"`
	Flaky       bool    `json:"flaky"`
	// Confidence is the chance that no bad revision would have passed as many runs as the last good one did.
	Confidence float64 `json:"confidence"`
	// AdvisedRepeat is the --repeat that gives 99%, where this run gave less.
	AdvisedRepeat int    `json:"advised_repeat,omitempty"`
	Steps         []Step `json:"steps"`
}

// Report is what mpiport bisect prints.
type Report struct {
	Schema   int    `json:"schema"`
	Platform string `json:"platform"`
	Stack    string `json:"stack"`
	// Over is recipe, tarballs or git.
	Over string `json:"over"`
	Good string `json:"good"`
	Bad  string `json:"bad"`
	Outcome
}

func (s *Search) stopped(verdict Conclusion, why string) Outcome {
	o := Outcome{Verdict: verdict, Error: why, Candidates: []string{}, Steps: []Step{}}
	for _, e := range s.tried {
		if e.Verdict != "" {
			o.Steps = append(o.Steps, e.Step)
		}
	}
	if s.bad != nil && s.bad.Failures > 0 {
		o.FailureRate, o.Flaky = float64(s.bad.Failures)/float64(s.bad.Runs), !s.pooledRate().steady()
	}
	return o
}

func (s *Search) concluded(n Narrowed) Outcome {
	o := s.stopped(Range, "")
	for _, r := range n.Suspects {
		o.Candidates = append(o.Candidates, r.ID)
	}
	if len(n.Suspects) == 1 {
		o.Verdict, o.FirstBad = Found, n.Suspects[0].ID
	}
	o.LastGood, o.Confidence = n.Good[0].ID, 1
	for _, r := range n.Good {
		o.Confidence = min(o.Confidence, max(1-s.chances()*s.pooledRate().miss(o.step(r.ID).Runs), 0))
	}
	if s.Repeat > 0 && o.Confidence < 1-finalMiss {
		o.AdvisedRepeat = max(s.finalRuns(), s.Repeat+1)
	}
	return o
}

func (o Outcome) step(id string) Step {
	return o.Steps[slices.IndexFunc(o.Steps, func(s Step) bool { return s.ID == id })]
}

func runs(n int) string {
	if n == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%d runs", n)
}

// evidence is one line, though a compiler's complaint has more.
func (s Step) evidence() string {
	switch s.Verdict {
	case Good:
		return "passed " + runs(s.Runs)
	case Bad:
		return fmt.Sprintf("failed %d of %s", s.Failures, runs(s.Runs))
	}
	first, _, _ := strings.Cut(s.Reason, "\n")
	return printable.Line(strings.TrimSuffix(first, ":"))
}

func (s Step) summary() string { return fmt.Sprintf("%s: %s, %s", s.Short(), s.Verdict, s.evidence()) }

// WriteText prints the steps, and then the answer.
func (r Report) WriteText(w io.Writer) error {
	rows := [][]string{{"REVISION", "VERDICT", "EVIDENCE"}}
	for _, s := range r.Steps {
		rows = append(rows, []string{s.Short(), string(s.Verdict), s.evidence()})
	}
	if err := table.Write(w, rows); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+r.answer())
	return err
}

func (r Report) answer() string {
	var text strings.Builder
	switch r.Verdict {
	case Unconfirmed:
		return r.Error + "\n"
	case Stopped:
		return r.Error + "\nThe verdicts so far are kept, and the same command goes on from here.\n"
	case Found:
		fmt.Fprintf(&text, "first bad: %s %s\n", r.Stack, r.step(r.FirstBad).Revision)
	case Range:
		fmt.Fprintf(&text, "the first bad revision of %s is one of these %d, as skipped ones hide which:\n", r.Stack, len(r.Candidates))
		for _, id := range r.Candidates {
			fmt.Fprintf(&text, "  %-4s  %s\n", r.step(id).Verdict, r.step(id).Revision)
		}
	}
	bad, good, end := r.step(r.Candidates[len(r.Candidates)-1]), r.step(r.LastGood), r.step(r.Bad)
	node := bad.Node
	if bad.Emulated {
		node += " (emulated)"
	}
	fmt.Fprintf(&text, "  on %s, %s\n  log:     %s\n  install: %s\n", node, bad.Reason, bad.Log, bad.Prefix)
	fmt.Fprintf(&text, "last good: %s %s\n  install: %s\n", r.Stack, good.Revision, good.Prefix)
	fmt.Fprintf(&text, "confidence: %.1f%%, as the bad end %s and the last good revision %s\n", math.Floor(r.Confidence*1000)/10, end.evidence(), good.evidence())
	if r.AdvisedRepeat > 0 {
		fmt.Fprintf(&text, "  for 99%%, give --repeat %d, or leave --repeat out\n", r.AdvisedRepeat)
	}
	return text.String()
}
