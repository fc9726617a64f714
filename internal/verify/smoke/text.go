package smoke

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/result"
)

// WriteText writes a line for each test, and more for what failed or was found.
func WriteText(w io.Writer, r Result) {
	var shown []string
	for _, test := range r.Tests {
		verdict := string(test.Verdict)
		if test.Verdict == result.Fail {
			verdict = "FAIL"
		}
		fmt.Fprintf(w, "  %-12s %s  %s\n", test.Name, verdict, test.Headline())
		// One bad launch fails many tests, and is told of once.
		if test.Failure == Launch && slices.Contains(shown, test.Log) {
			continue
		}
		for _, line := range details(test) {
			fmt.Fprintf(w, "      %s\n", line)
		}
		if test.Verdict == result.Fail {
			shown = append(shown, test.Log)
			if test.spansHosts && len(test.Hosts) > 0 {
				fmt.Fprintf(w, "      suspect: %s\n", listText(test.Hosts))
			}
			for _, line := range test.Output {
				fmt.Fprintf(w, "      | %s\n", line)
			}
			for _, line := range test.lines() {
				fmt.Fprintf(w, "      %s\n", line)
			}
			if test.Log != "" {
				fmt.Fprintf(w, "      log: %s\n", test.Log)
			}
		}
	}
	for _, f := range r.Findings {
		fmt.Fprintf(w, "  %s (%s): %s\n      cause:   %s\n      confirm: %s\n      remedy:  %s\n",
			f.ID, f.Severity, f.Evidence, f.Cause, f.Confirm, f.Remedy)
	}
}

// Headline says in a few words how far a test got, or why it was skipped.
func (test Test) Headline() string {
	var parts []string
	switch test.Verdict {
	case result.Skip:
		return test.Reason
	case result.Fail:
		parts = append(parts, failureText(test.Outcome))
		if test.Name == upstreamTest {
			parts = []string{countsText(test.Cases)}
		}
		if test.Runs > 1 {
			parts = append(parts, fmt.Sprintf("in %d of %d runs", test.Failures, test.Runs))
		}
		return strings.Join(parts, ", ")
	}
	if len(test.Ranks) > 0 {
		parts = append(parts, placementText(test.Ranks))
	}
	if test.LastGoodBytes != nil {
		parts = append(parts, "up to "+SizeText(*test.LastGoodBytes))
	}
	switch test.Name {
	case upstreamTest:
		parts = append(parts, countsText(test.Cases))
	case fortranTest, osuTest, imbTest:
		parts = append(parts, "with "+casesText(test.Cases, func(c Case) string { return c.Name }))
	default:
		parts = append(parts, "over "+casesText(test.Cases, Case.way))
	}
	if test.Runs > 1 {
		parts = append(parts, fmt.Sprintf("in all %d runs", test.Runs))
	}
	return strings.Join(parts, " ")
}

func failureText(o Outcome) string {
	text := string(o.Failure)
	if o.FirstBadBytes != nil {
		text += fmt.Sprintf(" at %d bytes", *o.FirstBadBytes)
	}
	if o.LastGoodBytes != nil {
		text += fmt.Sprintf(" (last good: %d)", *o.LastGoodBytes)
	}
	return text
}

func placementText(ranks []Rank) string {
	hosts := map[string]bool{}
	for _, rank := range ranks {
		hosts[rank.Host] = true
	}
	if len(hosts) == 1 {
		return fmt.Sprintf("%d ranks", len(ranks))
	}
	return fmt.Sprintf("%d ranks on %d hosts", len(ranks), len(hosts))
}

// details has a line for each way in which cases differ from a plain pass, naming those cases.
func details(test Test) []string {
	if test.Verdict == result.Skip && !slices.ContainsFunc(test.Cases, func(c Case) bool { return c.Name != "" && c.Reason != test.Reason }) {
		return nil
	}
	var texts []string
	labels := map[string][]string{}
	for _, c := range test.Cases {
		text := caseText(test, c)
		if text == "" {
			continue
		}
		if labels[text] == nil {
			texts = append(texts, text)
		}
		labels[text] = append(labels[text], c.Label())
	}
	for i, text := range texts {
		texts[i] = strings.Join(labels[text], ", ") + ": " + text
	}
	return texts
}

func (c Case) way() string {
	way := c.Transport
	if c.unpromised && c.Carrier != "" {
		way += " via " + string(c.Carrier)
	}
	return strings.TrimSpace(way + " " + c.Name)
}

// Label tells a case from the others of its test.
func (c Case) Label() string {
	if c.Name != "" && c.Transport == defaultTransport.Name {
		return c.Name
	}
	return strings.Join(strings.Fields(c.Transport+" "+c.Direction+" "+c.Buffer+" "+c.Name), " ")
}

func caseText(test Test, c Case) string {
	switch {
	case c.Verdict == result.Skip:
		return "skipped: " + c.Reason
	case c.Verdict == result.Fail && test.Name != upstreamTest && failureText(c.Outcome) == failureText(test.Outcome):
		return c.Reason
	case c.Verdict == result.Fail:
		return failureText(c.Outcome) + ": " + c.Reason
	case test.Verdict == result.Fail && test.Name != upstreamTest:
		return "passed"
	case c.Note != "":
		return c.Note
	}
	for _, counter := range c.Counters {
		if counter.Name != tcpCounter && counter.moved() > 0 {
			return fmt.Sprintf("%s rose from %d to %d", counter.Name, counter.Before, counter.After)
		}
	}
	return ""
}

// SizeText words a message's size, in a larger unit only where that is exact.
func SizeText(bytes int) string {
	switch {
	case bytes > 0 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes > 0 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
