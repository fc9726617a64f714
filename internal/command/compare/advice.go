package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// commonFault is the rate of a fault that a recommendation must have had the chance to show.
	commonFault = 0.1
	// worthwhile is the ratio of speeds below which a difference decides nothing.
	worthwhile = 1.1
)

// Verdict is the kind of advice.
type Verdict string

// The verdicts.
const (
	Recommend  Verdict = "recommend"
	CannotTell Verdict = "cannot-tell"
	AllFail    Verdict = "all-fail"
)

// Advice is what to do.
type Advice struct {
	Verdict Verdict `json:"verdict"`
	// Recommended is a stack's name, or null.
	Recommended *string  `json:"recommended"`
	Reasons     []string `json:"reasons"`
	// MoreRuns is how many more of each stack should tell.
	MoreRuns int `json:"more_runs"`
}

// judge compares stacks. Every pair could have been the one that stood out, so each gets a share of alpha.
type judge struct {
	level    float64
	emulated bool
	// runs is the fewest that any stack has.
	runs int
}

// advise puts reliability first. Speed decides only between stacks whose failures cannot be told apart.
func advise(stacks []Stack, emulated bool) Advice {
	j := judge{level: alpha / float64(len(stacks)*(len(stacks)-1)/2), emulated: emulated, runs: fewestRuns(stacks)}
	if j.runs == 0 {
		return j.needs(runsToCatch(commonFault), "Not every stack has run yet.")
	}
	if !slices.ContainsFunc(stacks, func(s Stack) bool { return s.Failures < s.Runs }) {
		return Advice{Verdict: AllFail, Reasons: []string{"Every run of every stack failed. Fix the causes first; they may be the node's."}}
	}
	ranked := slices.SortedStableFunc(slices.Values(stacks), func(a, b Stack) int { return cmp.Compare(a.FailureRate, b.FailureRate) })
	best, reasons := ranked[0], []string{}
	rivals := slices.DeleteFunc(ranked, func(s Stack) bool {
		p := fisher(s.Failures, s.Runs, best.Failures, best.Runs)
		if p < j.level {
			reasons = append(reasons, fmt.Sprintf("%s fails more often than %s: %s against %s (p = %.2g).", s.Name, best.Name, s.tally(), best.tally(), p))
		}
		return p < j.level
	})
	if len(rivals) == 1 {
		return recommend(best, reasons)
	}
	for _, s := range rivals {
		if edges := j.edges(s, rivals); s.FailureRate == best.FailureRate && edges != nil && j.runs >= runsToCatch(commonFault) {
			return recommend(s, append(reasons, edges...))
		}
	}
	advice := j.undecided(rivals)
	advice.Reasons = append(reasons, advice.Reasons...)
	return advice
}

func fewestRuns(stacks []Stack) int {
	return slices.MinFunc(stacks, func(a, b Stack) int { return a.Runs - b.Runs }).Runs
}

func (s *Stack) tally() string { return fmt.Sprintf("%d of %d", s.Failures, s.Runs) }

func recommend(s Stack, reasons []string) Advice {
	last := fmt.Sprintf("%s failed %s runs, so its failure rate may still be up to %s.", s.Name, s.tally(), percent(s.Interval.High))
	return Advice{Verdict: Recommend, Recommended: &s.Name, Reasons: append(reasons, last)}
}

func (j judge) needs(runs int, reasons ...string) Advice {
	return Advice{Verdict: CannotTell, Reasons: reasons, MoreRuns: runs - j.runs}
}

// undecided says what more runs could show. The rivals are in order of their failure rates.
func (j judge) undecided(rivals []Stack) Advice {
	best, worst := rivals[0], rivals[len(rivals)-1]
	var speed []string
	for _, s := range rivals {
		speed = append(speed, j.edges(s, rivals)...)
	}
	switch {
	case j.emulated:
		speed = []string{"Speeds under emulation decide nothing."}
	case len(speed) == 0 && len(best.Speeds) > 0:
		speed = []string{"Speed does not decide between " + namesOf(rivals) + "."}
	}
	if worst.FailureRate > best.FailureRate {
		runs := max(runsToSeparate(best.FailureRate, worst.FailureRate, j.level), j.runs+(j.runs+3)/4)
		return j.needs(runs, append(speed, fmt.Sprintf("%s failed %s runs and %s %s, but a gap like that could be chance (p = %.2g, and %.2g is needed). If those rates are true, %d runs of each would most likely show it.",
			worst.Name, worst.tally(), best.Name, best.tally(), fisher(worst.Failures, worst.Runs, best.Failures, best.Runs), j.level, runs))...)
	}
	if best.Failures > 0 {
		runs := max(runsToSeparate(best.FailureRate, best.FailureRate/2, j.level), 2*j.runs)
		return j.needs(runs, append(speed, fmt.Sprintf("%s fail equally often so far. %d runs of each would most likely show it if one failed half as often.", namesOf(rivals), runs))...)
	}
	rate := commonFault
	for runsToCatch(rate) <= j.runs {
		rate /= 2
	}
	return j.needs(runsToCatch(rate), append(speed, fmt.Sprintf("%s have not failed, but %d runs could miss a fault that shows in %s of them. It takes %d to catch one with 95%% confidence.",
		namesOf(rivals), j.runs, percent(rate), runsToCatch(rate)))...)
}

// edges words how s is faster than each of the other rivals. It is nil unless s is faster than all.
func (j judge) edges(s Stack, rivals []Stack) []string {
	var edges []string
	for _, other := range rivals {
		if other.Name == s.Name {
			continue
		}
		// A stack's first transport is the one that its users get.
		if j.emulated || len(s.Speeds) == 0 || len(other.Speeds) == 0 {
			return nil
		}
		var leads []string
		for _, m := range []metric{latency, bandwidth} {
			ratio, sure := j.lead(s, other, m)
			switch {
			case sure && ratio <= 1/worthwhile:
				return nil
			case sure && ratio >= worthwhile:
				leads = append(leads, fmt.Sprintf("%s by a factor of %.2f", m, ratio))
			}
		}
		if len(leads) == 0 {
			return nil
		}
		edges = append(edges, fmt.Sprintf("%s is faster than %s over %s: in %s.", s.Name, other.Name, s.Speeds[0].Transport, strings.Join(leads, ", and in ")))
	}
	return edges
}

// lead is the median of how many times better a is than b within a round, where both met the same load.
func (j judge) lead(a, b Stack, m metric) (ratio float64, sure bool) {
	ours, theirs := a.samples(a.Speeds[0].Transport, m), b.samples(a.Speeds[0].Transport, m)
	if m == latency {
		ours, theirs = theirs, ours
	}
	var ratios []float64
	var wins, losses int
	for round := range min(len(ours), len(theirs)) {
		if ours[round] <= 0 || theirs[round] <= 0 {
			continue
		}
		ratios = append(ratios, ours[round]/theirs[round])
		if ours[round] > theirs[round] {
			wins++
		} else if ours[round] < theirs[round] {
			losses++
		}
	}
	if len(ratios) == 0 {
		return 1, false
	}
	const metrics = 2
	return spreadOf(ratios).Median, signTest(wins, losses) < j.level/metrics
}

func namesOf(stacks []Stack) string {
	var names []string
	for _, s := range stacks {
		names = append(names, s.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func percent(rate float64) string { return significant(100*rate) + "%" }

// significant keeps three digits, and never uses an exponent.
func significant(x float64) string {
	if x <= 0 || x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	text := fmt.Sprintf("%.*f", 2-int(math.Floor(math.Log10(x))), x)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
