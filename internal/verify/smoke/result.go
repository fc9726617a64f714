package smoke

import (
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// Failure is the class of a failed test.
type Failure string

// The classes of failure.
const (
	Crash   Failure = "crash"
	Hang    Failure = "hang"
	Corrupt Failure = "corrupt"
	Launch  Failure = "launch"
	// Slow is a link with a small fraction of the others' bandwidth.
	Slow Failure = "slow"
)

// Result is what Run saw.
type Result struct {
	Tests    []Test            `json:"tests"`
	Findings []finding.Finding `json:"findings"`
	// Env holds the variables that tuning set.
	Env map[string]string `json:"env"`
}

// Passed reports whether something passed, nothing failed and no finding is fatal.
func (r Result) Passed() bool {
	has := func(v result.Verdict) bool {
		return slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Verdict == v })
	}
	fatal := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Fatal })
	return has(result.Pass) && !has(result.Fail) && !fatal
}

// Outcome is what a test and each of its cases have in common.
type Outcome struct {
	Verdict result.Verdict `json:"verdict"`
	Failure Failure        `json:"failure,omitempty"`
	// The sizes are nil where there is none: 0 is a size.
	LastGoodBytes *int `json:"last_good_bytes,omitempty"`
	FirstBadBytes *int `json:"first_bad_bytes,omitempty"`
	Runs          int  `json:"runs"`
	Failures      int  `json:"failures"`
	// Reason says why it failed or was skipped.
	Reason string `json:"reason,omitempty"`
	// Note qualifies a verdict: what it does not prove, say.
	Note string `json:"note,omitempty"`
	// Hosts are those to blame for a failure, as far as that is known.
	Hosts []string `json:"hosts"`
	// Log is the file with the whole output of the launch.
	Log string `json:"log,omitempty"`
	Aftermath
}

// Test sums up the cases of one test. Its sizes, reason and log are those of its worst case.
type Test struct {
	Name string `json:"name"`
	Outcome
	// Output holds the lines that decided a failure.
	Output []string `json:"output"`
	Cases  []Case   `json:"cases"`
	// Ranks says where start-up found the ranks.
	Ranks []Rank `json:"ranks"`

	// spansHosts says that the job had several hosts, so that naming one tells something.
	spansHosts bool
}

// Case is a test over one transport, from one kind of buffer.
type Case struct {
	// Name tells apart the cases of a test that has several programs, or that runs on hosts one by one.
	Name      string `json:"name,omitempty"`
	Transport string `json:"transport"`
	// Carrier is what a sweep over the transport was seen to go through: memory, tcp, verbs, or other.
	Carrier recipe.Carrier `json:"carrier,omitempty"`
	// Direction says, in a mixed job, which platform has rank 0 and which its partner.
	Direction string `json:"direction,omitempty"`
	// Buffer is static or heap, for the tests that try both.
	Buffer string `json:"buffer,omitempty"`
	Outcome
	// Seconds is how long it took, without the launch.
	Seconds float64 `json:"seconds,omitempty"`
	// LatencyMicroseconds is half the best round trip of a message of up to 64 bytes.
	LatencyMicroseconds float64 `json:"latency_us,omitempty"`
	// MegabytesPerSecond is the best rate at any size.
	MegabytesPerSecond float64 `json:"bandwidth_mb_s,omitempty"`
	// Emulated marks figures that say nothing of real hardware.
	Emulated bool `json:"emulated"`
	// Counters show what carried the bytes.
	Counters []Counter `json:"counters"`
	Measurements

	// unpromised says that the transport has no carrier of its own, so that Carrier is news.
	unpromised bool
	output     []string
	ranks      []Rank
	// before holds the counters that have been read only once.
	before []Counter
}

func (c *Case) fail(failure Failure, reason string) {
	c.Verdict, c.Failure, c.Reason = result.Fail, failure, reason
}

func (c *Case) skip(reason string) { c.Verdict, c.Reason = result.Skip, reason }

// Measurements are what only some tests have.
type Measurements struct {
	// Messages and Bytes are what ordering and soak sent and checked.
	Messages int64 `json:"messages,omitempty"`
	Bytes    int64 `json:"bytes,omitempty"`
	// Starts and FailedStarts count wireup's launches. SlowestStartSeconds is the longest that passed.
	Starts              int     `json:"starts,omitempty"`
	FailedStarts        int     `json:"failed_starts,omitempty"`
	SlowestStartSeconds float64 `json:"slowest_start_seconds,omitempty"`

	CorePairs []CorePair `json:"core_pairs"`
	Links     []Link     `json:"links"`
	Figures   []Figure   `json:"figures"`
}

// CorePair is two CPUs that ordering pinned the ranks to, with their types as /proc/cpuinfo has them.
type CorePair struct {
	CPUs  [2]int    `json:"cpus"`
	Types [2]string `json:"types"`
}

// Link is the way between two hosts.
type Link struct {
	Hosts [2]string `json:"hosts"`
	// MegabytesPerSecond is the lower of Forward, from the first host, and Backward.
	MegabytesPerSecond float64 `json:"bandwidth_mb_s"`
	Forward            float64 `json:"forward_mb_s"`
	Backward           float64 `json:"backward_mb_s"`
	// Alone says that it was measured again, while no other link was in use.
	Alone bool `json:"measured_alone"`
	Slow  bool `json:"slow"`
}

// Figure is what a sweep or a benchmark measured at one size.
type Figure struct {
	Bytes               int      `json:"bytes"`
	LatencyMicroseconds *float64 `json:"latency_us,omitempty"`
	MegabytesPerSecond  *float64 `json:"bandwidth_mb_s,omitempty"`
}

// Counter is a count that the kernel keeps, read by rank 0 before and after a case.
type Counter struct {
	Name   string `json:"name"`
	Before uint64 `json:"before"`
	After  uint64 `json:"after"`
}

// Rank is where one rank ran.
type Rank struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	// CPUs lists those that it may run on, such as 0-3,8.
	CPUs string `json:"cpus"`
}
