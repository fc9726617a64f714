package compare

import (
	"cmp"
	"slices"
)

// Report is what the runs so far show.
type Report struct {
	Schema int     `json:"schema"`
	Stacks []Stack `json:"stacks"`
	Advice
	// Complete is false until the goal has been met.
	Complete bool     `json:"complete"`
	Seconds  float64  `json:"seconds"`
	Nodes    []string `json:"nodes"`
	Emulated bool     `json:"emulated"`
	// File holds the runs.
	File string `json:"file"`
}

// Stack sums up one install's runs.
type Stack struct {
	Install
	Runs        int      `json:"runs"`
	Failures    int      `json:"failures"`
	FailureRate float64  `json:"failure_rate"`
	Interval    Interval `json:"confidence_interval"`
	// ByCause and ByHost count failed runs, the most first. A run may count under several.
	ByCause []Cause `json:"by_cause"`
	ByHost  []Host  `json:"by_host"`
	Speeds  []Speed `json:"speeds"`

	// runs has an entry for each round.
	runs []Run
}

// Cause is the failed runs that share one. Reason, Remedy and Log are of the first.
type Cause struct {
	Cause    string   `json:"cause"`
	Failures int      `json:"failures"`
	Tests    []string `json:"tests"`
	Reason   string   `json:"reason"`
	Remedy   string   `json:"remedy,omitempty"`
	Log      string   `json:"log,omitempty"`
}

// Host is the failed runs that point to one.
type Host struct {
	Host     string `json:"host"`
	Failures int    `json:"failures"`
}

// unknownHost has the failures that point to no host.
const unknownHost = "(unknown)"

// Speed is the figures of one transport. One that no test measured is null.
type Speed struct {
	Transport string  `json:"transport"`
	Latency   *Spread `json:"latency_us"`
	Bandwidth *Spread `json:"bandwidth_mb_s"`
}

// Report sums the journal up.
func (j *Journal) Report() Report {
	r := Report{Schema: schema, Complete: j.Done(), Seconds: j.spent.Seconds(), Nodes: []string{}, File: j.Path}
	for _, c := range j.Setup.Stacks {
		r.Stacks = append(r.Stacks, Stack{Install: c, ByCause: []Cause{}, ByHost: []Host{}, Speeds: []Speed{}})
	}
	for _, run := range j.Runs {
		r.Stacks[run.Stack].count(run)
		r.Nodes, r.Emulated = addOnce(r.Nodes, run.Node), r.Emulated || run.Emulated
	}
	for i := range r.Stacks {
		r.Stacks[i].finish()
	}
	r.Advice = advise(r.Stacks, r.Emulated)
	return r
}

// Failed reports whether any run did.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Stacks, func(s Stack) bool { return s.Failures > 0 })
}

func (s *Stack) count(run Run) {
	s.runs = append(s.runs, run)
	if len(run.Faults) == 0 {
		return
	}
	s.Failures++
	var causes, hosts []string
	for _, f := range run.Faults {
		c := findOrAdd(&s.ByCause, func(c Cause) bool { return c.Cause == f.Cause }, Cause{Cause: f.Cause, Reason: f.Reason, Remedy: f.Remedy, Log: f.Log})
		if c.Tests = addOnce(c.Tests, f.Test); !slices.Contains(causes, f.Cause) {
			c.Failures, causes = c.Failures+1, append(causes, f.Cause)
		}
		for _, host := range f.Hosts {
			hosts = addOnce(hosts, host)
		}
	}
	if len(hosts) == 0 {
		hosts = []string{unknownHost}
	}
	for _, host := range hosts {
		findOrAdd(&s.ByHost, func(h Host) bool { return h.Host == host }, Host{Host: host}).Failures++
	}
}

func (s *Stack) finish() {
	s.Runs = len(s.runs)
	s.FailureRate, s.Interval = float64(s.Failures)/float64(max(s.Runs, 1)), exactInterval(s.Failures, s.Runs)
	slices.SortStableFunc(s.ByCause, func(a, b Cause) int { return b.Failures - a.Failures })
	slices.SortFunc(s.ByHost, func(a, b Host) int { return cmp.Or(b.Failures-a.Failures, cmp.Compare(a.Host, b.Host)) })
	var transports []string
	for _, run := range s.runs {
		for _, f := range run.Figures {
			transports = addOnce(transports, f.Transport)
		}
	}
	for _, transport := range transports {
		measured := func(m metric) *Spread {
			return spreadOf(slices.DeleteFunc(s.samples(transport, m), func(sample float64) bool { return sample <= 0 }))
		}
		s.Speeds = append(s.Speeds, Speed{transport, measured(latency), measured(bandwidth)})
	}
}

// metric is one of a run's figures.
type metric string

const (
	latency   metric = "latency"
	bandwidth metric = "bandwidth"
)

// samples has a figure for each round, which is zero where it was not measured.
func (s *Stack) samples(transport string, m metric) []float64 {
	samples := make([]float64, len(s.runs))
	for round, run := range s.runs {
		for _, f := range run.Figures {
			switch {
			case f.Transport != transport:
			case m == latency:
				samples[round] = f.Latency
			default:
				samples[round] = f.Bandwidth
			}
		}
	}
	return samples
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func findOrAdd[T any](list *[]T, matches func(T) bool, fresh T) *T {
	i := slices.IndexFunc(*list, matches)
	if i < 0 {
		i, *list = len(*list), append(*list, fresh)
	}
	return &(*list)[i]
}
