package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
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

// Smoke is what a run of the tests saw.
type Smoke struct {
	Tests    []Test            `json:"tests"`
	Findings []finding.Finding `json:"findings"`
	// Env holds the variables that tuning set.
	Env map[string]string `json:"env"`
}

// Passed reports whether something passed, nothing failed and no finding is fatal.
func (r Smoke) Passed() bool {
	has := func(v Verdict) bool {
		return slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Verdict == v })
	}
	fatal := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Fatal })
	return has(Pass) && !has(Fail) && !fatal
}

// Outcome is what a test and each of its cases have in common.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Failure Failure `json:"failure,omitempty"`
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
	// Rerun is one line for a shell that runs a failed launch again.
	Rerun string `json:"rerun,omitempty"`
	// Postmortem is there for a crash or a hang, and for whatever else left a core.
	Postmortem *Postmortem `json:"postmortem,omitempty"`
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
	// WrongCalls has the first of each call, type and operation that a conformance test found wrong.
	WrongCalls []WrongCall `json:"wrong_calls,omitempty"`
	Measurements
}

// Label tells a case from the others of its test.
func (c Case) Label() string {
	if c.Name != "" && c.Transport == DefaultTransport {
		return c.Name
	}
	return strings.Join(strings.Fields(c.Transport+" "+c.Direction+" "+c.Buffer+" "+c.Name), " ")
}

// FailureText words a failure with its sizes.
func (o Outcome) FailureText() string {
	text := string(o.Failure)
	if o.FirstBadBytes != nil {
		text += fmt.Sprintf(" at %d bytes", *o.FirstBadBytes)
	}
	if o.LastGoodBytes != nil {
		text += fmt.Sprintf(" (last good: %d)", *o.LastGoodBytes)
	}
	return text
}
