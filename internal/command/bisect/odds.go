package bisect

// maxRuns bounds the runs that we choose or advise for one revision.
const maxRuns = 1000

// rate is how often bad revisions were seen to fail.
type rate struct{ failures, runs int }

func (r rate) steady() bool { return r.failures == r.runs }

// miss is the chance that a bad revision passes n runs. It allows for the rate
// being only an estimate: before the measurement, every rate was as likely.
func (r rate) miss(n int) float64 {
	chance := 1.0
	for i := range n {
		chance *= float64(r.runs-r.failures+1+i) / float64(r.runs+2+i)
	}
	return chance
}

// runsFor is the fewest runs that a bad revision passes with at most that chance.
func (r rate) runsFor(chance float64) int {
	n := 1
	for n < maxRuns && r.miss(n) > chance {
		n++
	}
	return n
}
