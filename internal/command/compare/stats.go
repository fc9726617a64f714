package compare

import (
	"math"
	"slices"
	"sort"
)

// alpha is the chance of a false claim that is accepted, over all the claims of one kind.
const alpha = 0.05

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 { log, _ := math.Lgamma(float64(n) + 1); return log }
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// atMost is the chance of k or fewer successes in n trials, for 0 < p < 1.
func atMost(k, n int, p float64) float64 {
	var sum float64
	for i := range k + 1 {
		sum += math.Exp(logChoose(n, i) + float64(i)*math.Log(p) + float64(n-i)*math.Log1p(-p))
	}
	return min(sum, 1)
}

// Interval holds a rate with 95% confidence.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// exactInterval is Clopper and Pearson's.
func exactInterval(failures, runs int) Interval {
	highest := func(k int) float64 {
		if k == runs {
			return 1
		}
		const steps = 1 << 30
		return float64(sort.Search(steps-1, func(i int) bool { return atMost(k, runs, float64(i+1)/steps) < alpha/2 })) / steps
	}
	return Interval{Low: 1 - highest(runs-failures), High: highest(failures)}
}

// fisher is the two-sided p of Fisher's exact test, that two failure rates are one.
func fisher(failuresA, runsA, failuresB, runsB int) float64 {
	failures := failuresA + failuresB
	chance := func(k int) float64 {
		return math.Exp(logChoose(runsA, k) + logChoose(runsB, failures-k) - logChoose(runsA+runsB, failures))
	}
	const rounding = 1 + 1e-7
	var p float64
	seen := chance(failuresA)
	for k := max(0, failures-runsB); k <= min(failures, runsA); k++ {
		if c := chance(k); c <= seen*rounding {
			p += c
		}
	}
	return min(p, 1)
}

// signTest is the two-sided p that wins and losses are equally likely.
func signTest(wins, losses int) float64 { return min(1, 2*atMost(min(wins, losses), wins+losses, 0.5)) }

// runsToCatch is how many runs show, with 95% confidence, a fault that has this rate.
func runsToCatch(rate float64) int { return int(math.Ceil(math.Log(alpha) / math.Log1p(-rate))) }

// runsToSeparate is how many runs of each tell two different rates apart at a level, four times in five.
// It is the normal approximation with Fleiss's correction, which errs on the high side of Fisher's test.
func runsToSeparate(a, b, level float64) int {
	z := func(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
	mean, gap := (a+b)/2, math.Abs(a-b)
	n := math.Pow((z(1-level/2)*math.Sqrt(2*mean*(1-mean))+z(0.8)*math.Sqrt(a*(1-a)+b*(1-b)))/gap, 2)
	return int(min(math.Ceil(n/4*math.Pow(1+math.Sqrt(1+4/(n*gap)), 2)), math.MaxInt32))
}

// Spread describes a figure over the runs that measured it.
type Spread struct {
	Samples int     `json:"samples"`
	Min     float64 `json:"min"`
	Q1      float64 `json:"q1"`
	Median  float64 `json:"median"`
	Q3      float64 `json:"q3"`
	Max     float64 `json:"max"`
}

// spreadOf is nil for no samples.
func spreadOf(samples []float64) *Spread {
	if len(samples) == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(samples))
	quantile := func(q float64) float64 {
		place, part := math.Modf(q * float64(len(sorted)-1))
		below := sorted[int(place)]
		return below + part*(sorted[min(int(place)+1, len(sorted)-1)]-below)
	}
	return &Spread{len(sorted), quantile(0), quantile(0.25), quantile(0.5), quantile(0.75), quantile(1)}
}
