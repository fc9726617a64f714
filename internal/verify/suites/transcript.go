package suites

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// reportMark begins the lines of programs/report.c.
const reportMark = "@smoke "

// none is a case or a size that has not been reached, in Go as in C.
const none = -1

// transcript follows one launch of our program, and says how each step ended.
type transcript struct {
	steps []step
	// cases has one for each step that has begun. The last has no verdict while it runs.
	cases []Case
	size  int
	doing string
	ranks map[int]result.Rank
	// firstError is the first failure that a rank has found by itself.
	firstError *rankError
	// unfinished is the start of a report, in the middle of which the launcher has put another rank's.
	unfinished string
	output     excerpt
	calls      calls
	evidence
}

type rankError struct {
	step, size int
	failure    result.Failure
	reason     string
}

func newTranscript(steps []step) *transcript {
	return &transcript{steps: steps, size: none, ranks: map[int]result.Rank{}, calls: newCalls()}
}

// Parse counts only our own lines as progress: a job can hang while it prints errors.
func (t *transcript) Parse(line string) (progress, decided bool) {
	other, report, ours := strings.Cut(line, reportMark)
	if t.unfinished != "" && !ours {
		report, other, ours, t.unfinished = t.unfinished+line, "", true, ""
	}
	t.output.add(other)
	if !ours {
		t.parseBlame(line)
		return false, false
	}
	if start, inserted, split := strings.Cut(report, reportMark); split {
		t.unfinished = start
		return t.Parse(reportMark + inserted)
	}
	verb, rest, _ := strings.Cut(report, " ")
	switch verb {
	case "rank":
		t.parseRank(rest)
	case "here":
		t.parseHost(rest)
	case "suspects":
		t.parseSuspects(rest)
	case "waiting":
		t.parseWaiting(rest)
		return false, false
	case "wrong", "stopped", "stuck":
		t.calls.parse(verb, rest)
		return verb == "wrong", false
	case "fail":
		t.parseError(rest)
	case "begin":
		if t.running() == nil && len(t.cases) < len(t.steps) {
			t.cases = append(t.cases, Case{})
			t.output = excerpt{}
		}
	default:
		if c := t.running(); c != nil {
			t.parseStep(c, verb, rest)
		}
	}
	// Another rank's error can overtake rank 0's report of what led up to it.
	c := t.firstError
	return true, c != nil && (c.step == none || (c.step == len(t.cases)-1 && c.size == t.size))
}

func (t *transcript) running() *Case {
	if n := len(t.cases); n > 0 && t.cases[n-1].Verdict == "" {
		return &t.cases[n-1]
	}
	return nil
}

func (t *transcript) parseRank(text string) {
	var rank result.Rank
	if n, _ := fmt.Sscan(printable.Line(text), &rank.Rank, &rank.CPUs, &rank.Host); n < 2 {
		return
	}
	if _, taken := t.ranks[rank.Rank]; taken && t.firstError == nil {
		t.firstError = &rankError{none, none, result.Launch, fmt.Sprintf("two processes are both rank %d", rank.Rank)}
	}
	t.ranks[rank.Rank] = rank
}

func (t *transcript) parseError(text string) {
	var c rankError
	fields := strings.SplitN(text, " ", 4)
	if _, err := fmt.Sscan(text, &c.step, &c.size, &c.failure); err != nil || len(fields) < 4 || t.firstError != nil {
		return
	}
	if slices.Contains([]result.Failure{result.Crash, result.Corrupt, result.Launch}, c.failure) {
		c.reason = printable.Line(fields[3])
		t.firstError = &c
	}
}

func (t *transcript) parseStep(c *Case, verb, rest string) {
	switch verb {
	case "try":
		if size, err := strconv.Atoi(rest); err == nil && size >= 0 {
			c.LastGoodBytes, t.size, t.doing = t.reached(), size, ""
		}
	case "doing":
		t.doing = printable.Line(rest)
	case "latency":
		c.parseLatency(t.size, figure(rest))
	case "rate":
		c.parseRate(t.size, figure(rest))
	case "counter":
		c.parseCounter(rest)
	case "traffic":
		c.parseTraffic(rest)
	case "cores":
		c.parseCores(rest)
	case "link":
		t.parseLink(c, rest)
	case "note":
		c.Note = printable.Line(rest)
	case "skip":
		c.Reason = printable.Line(rest)
	case "end":
		c.Verdict, c.LastGoodBytes, c.Seconds = result.Pass, t.reached(), figure(rest)
		if c.Reason != "" {
			c.Verdict = result.Skip
		}
		t.size, t.doing = none, ""
	}
}

// figure is zero for what a broken clock gives.
func figure(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return max(value, 0)
}

func (c *Case) parseLatency(size int, latency float64) {
	if latency == 0 || size == none {
		return
	}
	c.Figures = append(c.Figures, result.Figure{Bytes: size, LatencyMicroseconds: &latency})
	// Several sizes count, as the scheduler may take a while to part the pair.
	if size <= smallMessage && (c.LatencyMicroseconds == 0 || latency < c.LatencyMicroseconds) {
		c.LatencyMicroseconds = latency
	}
}

func (c *Case) parseRate(size int, rate float64) {
	if rate > 0 && size != none {
		c.Figures, c.MegabytesPerSecond = append(c.Figures, result.Figure{Bytes: size, MegabytesPerSecond: &rate}), max(c.MegabytesPerSecond, rate)
	}
}

func (c *Case) parseCounter(text string) {
	var moment, name string
	var value uint64
	if _, err := fmt.Sscan(text, &moment, &name, &value); err != nil {
		return
	}
	if moment == "before" {
		c.before = append(c.before, result.Counter{Name: printable.Line(name), Before: value})
	} else if i := slices.IndexFunc(c.before, func(counter result.Counter) bool { return counter.Name == name }); i >= 0 {
		c.Counters = append(c.Counters, result.Counter{Name: name, Before: c.before[i].Before, After: value})
	}
}

func (t *transcript) reached() *int {
	if t.size == none {
		return nil
	}
	return new(t.size)
}

// conclude returns a case for each step up to the one that failed: at least one, so that relaunching ends.
func (t *transcript) conclude(end launch.Outcome) []Case {
	failure, reason := end.Failure(), end.String()
	if t.doing != "" {
		reason += ", with rank 0 in " + t.doing
	}
	if t.firstError != nil {
		failure, reason = t.firstError.failure, t.firstError.reason
		if t.doing != "" && t.steps[0].name == orderingTest {
			reason += ", in " + t.doing
		}
	}
	t.blamed = t.suspectHosts(failure)

	switch {
	case len(t.cases) == 0 || failure == result.Launch:
		if t.firstError == nil {
			reason = "the ranks did not start: " + reason
		}
		// Another launch would fare no better.
		t.cases = make([]Case, len(t.steps))
		for i := range t.cases {
			t.blame(&t.cases[i], result.Launch, reason)
		}
		return t.cases
	case t.running() != nil:
		t.running().FirstBadBytes = t.reached()
		t.blame(t.running(), failure, reason)
	case len(t.cases) < len(t.steps):
		t.cases = append(t.cases, Case{})
		t.blame(t.running(), failure, reason)
	case !end.Clean() || t.firstError != nil:
		// Shutting down is part of start-up's test, if that is in this launch.
		i := slices.IndexFunc(t.steps, func(s step) bool { return s.name == result.StartupTest })
		if i < 0 {
			i = len(t.steps) - 1
		}
		t.blame(&t.cases[i], failure, "in or after MPI_Finalize: "+reason)
	}
	if t.steps[0].name == result.StartupTest {
		t.cases[0].ranks = slices.SortedFunc(maps.Values(t.ranks), func(a, b result.Rank) int { return a.Rank - b.Rank })
	}
	return t.cases
}

func (t *transcript) blame(c *Case, failure result.Failure, reason string) {
	c.fail(failure, reason)
	c.output, c.Hosts = t.output.lines(), t.blamed
	// Rank 0 may have timed a message that its partner then found wrong.
	c.Figures = slices.DeleteFunc(c.Figures, func(f result.Figure) bool { return c.FirstBadBytes != nil && f.Bytes == *c.FirstBadBytes })
}
