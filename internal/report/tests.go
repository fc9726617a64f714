package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// WriteTests writes a line for each test, and more for what failed. Suspects are named only among several hosts.
func WriteTests(w io.Writer, tests []result.Test, severalHosts bool) {
	var shown []string
	for _, test := range tests {
		verdict := string(test.Verdict)
		if test.Verdict == result.Fail {
			verdict = "FAIL"
		}
		fmt.Fprintf(w, "  %-13s %s  %s\n", test.Name, verdict, TestHeadline(test))
		// One bad launch fails many tests, and is told of once.
		if test.Failure == result.Launch && slices.Contains(shown, test.Log) {
			continue
		}
		for _, line := range caseLines(test) {
			fmt.Fprintf(w, "      %s\n", line)
		}
		if test.Verdict == result.Fail {
			shown = append(shown, test.Log)
			if severalHosts && len(test.Hosts) > 0 {
				fmt.Fprintf(w, "      suspect: %s\n", result.ListText(test.Hosts))
			}
			for _, line := range test.Output {
				fmt.Fprintf(w, "      | %s\n", line)
			}
			for _, line := range PostmortemLines(test.Postmortem) {
				fmt.Fprintf(w, "      %s\n", line)
			}
			if test.Rerun != "" {
				fmt.Fprintf(w, "      rerun: %s\n", test.Rerun)
			}
			if test.Log != "" {
				fmt.Fprintf(w, "      log: %s\n", test.Log)
			}
		}
	}
}

// WriteTestFindings writes the findings that follow the tests.
func WriteTestFindings(w io.Writer, findings []finding.Finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "  %s (%s): %s\n      cause:   %s\n      confirm: %s\n      remedy:  %s\n",
			f.ID, f.Severity, f.Evidence, f.Cause, f.Confirm, f.Remedy)
	}
}

// TestHeadline says in a few words how far a test got, or why it was skipped.
func TestHeadline(test result.Test) string {
	var parts []string
	switch test.Verdict {
	case result.Skip:
		return test.Reason
	case result.Fail:
		parts = append(parts, test.FailureText())
		if test.Name == result.UpstreamTest {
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
		parts = append(parts, "up to "+result.SizeText(*test.LastGoodBytes))
	}
	switch {
	case slices.Contains(result.ConformanceTests(), test.Name):
		parts = append(parts, passedText(test.Cases, func(c result.Case) string { return c.Name }), "over", passedText(test.Cases, routeOf))
	case test.Name == result.UpstreamTest:
		parts = append(parts, countsText(test.Cases))
	case test.Name == result.FortranTest, test.Name == result.OSUTest, test.Name == result.IMBTest:
		parts = append(parts, "with "+casesText(test.Cases, func(c result.Case) string { return c.Name }))
	default:
		parts = append(parts, "over "+casesText(test.Cases, routeText))
	}
	if test.Runs > 1 {
		parts = append(parts, fmt.Sprintf("in all %d runs", test.Runs))
	}
	return strings.Join(parts, " ")
}

func placementText(ranks []result.Rank) string {
	hosts := map[string]bool{}
	for _, rank := range ranks {
		hosts[rank.Host] = true
	}
	if len(hosts) == 1 {
		return fmt.Sprintf("%d ranks", len(ranks))
	}
	return fmt.Sprintf("%d ranks on %d hosts", len(ranks), len(hosts))
}

// caseLines has a line for each way in which cases differ from a plain pass, naming those cases.
func caseLines(test result.Test) []string {
	if test.Verdict == result.Skip && !slices.ContainsFunc(test.Cases, func(c result.Case) bool { return c.Name != "" && c.Reason != test.Reason }) {
		return nil
	}
	var texts []string
	labels, failed := map[string][]string{}, map[string]bool{}
	for _, c := range test.Cases {
		text := caseText(test, c)
		if text == "" {
			continue
		}
		if labels[text] == nil {
			texts = append(texts, text)
		}
		labels[text], failed[text] = append(labels[text], c.Label()), c.Verdict == result.Fail
	}
	for i, text := range texts {
		names := strings.Join(labels[text], ", ")
		if test.Name == result.UpstreamTest && !failed[text] {
			names = result.ListText(labels[text])
		}
		texts[i] = names + ": " + text
	}
	return texts
}

// passedText lists each name of the cases that passed once.
func passedText(cases []result.Case, name func(result.Case) string) string {
	var names []string
	for _, c := range cases {
		if c.Verdict == result.Pass && !slices.Contains(names, name(c)) {
			names = append(names, name(c))
		}
	}
	return strings.Join(names, ", ")
}

func routeText(c result.Case) string { return strings.TrimSpace(routeOf(c) + " " + c.Name) }

// routeOf names the carrier where the transport's name does not.
func routeOf(c result.Case) string {
	way := c.Transport
	if named := string(c.Carrier) == c.Transport || c.Carrier == recipe.Memory && c.Transport == "shm"; c.Carrier != "" && !named {
		way += " via " + string(c.Carrier)
	}
	return way
}

func caseText(test result.Test, c result.Case) string {
	switch {
	case c.Verdict == result.Skip:
		return "skipped: " + c.Reason
	case c.Verdict == result.Fail && test.Name != result.UpstreamTest && c.FailureText() == test.FailureText():
		return c.Reason
	case c.Verdict == result.Fail:
		return c.FailureText() + ": " + c.Reason
	case test.Verdict == result.Fail && test.Name != result.UpstreamTest:
		return "passed"
	case c.Note != "":
		return c.Note
	}
	for _, counter := range c.Counters {
		if counter.Name != result.TCPCounter && counter.Moved() > 0 {
			return fmt.Sprintf("%s rose from %d to %d", counter.Name, counter.Before, counter.After)
		}
	}
	return ""
}
