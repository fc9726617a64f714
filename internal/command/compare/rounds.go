package compare

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/session"
)

// Run is one round of the tests on one stack. It has failed if it has a fault.
type Run struct {
	// Stack is a place in the setup's list, and Round counts from 0.
	Stack    int       `json:"stack"`
	Round    int       `json:"round"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	Node     string    `json:"node"`
	Emulated bool      `json:"emulated"`
	Faults   []Fault   `json:"faults"`
	Figures  []Figures `json:"figures"`
}

// Fault is why a test failed.
type Fault struct {
	// Cause is the id of the run's fatal finding, or else the class of the failure.
	Cause  string   `json:"cause"`
	Test   string   `json:"test"`
	Reason string   `json:"reason"`
	Remedy string   `json:"remedy,omitempty"`
	Hosts  []string `json:"hosts"`
	Log    string   `json:"log,omitempty"`
}

// Figures are a run's best over one transport. Zero was not measured.
type Figures struct {
	Transport string  `json:"transport"`
	Latency   float64 `json:"latency_us,omitempty"`
	Bandwidth float64 `json:"bandwidth_mb_s,omitempty"`
}

// Tester runs the tests once on one stack. A *session.Session is one.
type Tester interface {
	Round(ctx context.Context) (result.Smoke, error)
}

// Place is where the runs take place.
type Place struct {
	Node     string
	Emulated bool
}

// Continue runs rounds until the journal's goal is met, beginning with what the last round lacks.
// Each round starts one stack later, so that none always follows the same other.
func (j *Journal) Continue(ctx context.Context, testers []Tester, place Place, say *progress.Reporter) error {
	for !j.Done() {
		round, turn := len(j.Runs)/len(testers), len(j.Runs)%len(testers)
		run := Run{Stack: (round + turn) % len(testers), Round: round, Started: time.Now(), Node: place.Node, Emulated: place.Emulated}
		name := j.Setup.Stacks[run.Stack].Name
		res, err := testers[run.Stack].Round(ctx)
		// A run that the interruption broke is no fault of the stack's.
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		run.Seconds, run.Faults, run.Figures = time.Since(run.Started).Seconds(), faultsOf(res), figuresOf(res)
		if !res.Passed() && len(run.Faults) == 0 {
			return usage.Errorf("%s skips every test here (%s); choose others with --test", name, whySkipped(res))
		}
		if err := j.add(entry{Run: &run}); err != nil {
			return err
		}
		outcome := "pass"
		if len(run.Faults) > 0 {
			outcome = "FAIL: " + run.Faults[0].Test + ", " + run.Faults[0].Cause
		}
		say.Say("run %d of %s: %s", round+1, printable.Line(name), outcome)
	}
	return nil
}

func whySkipped(res result.Smoke) string {
	if len(res.Tests) == 0 {
		return "it has none"
	}
	return res.Tests[0].Name + ": " + res.Tests[0].Reason
}

func faultsOf(res result.Smoke) []Fault {
	var fatal finding.Finding
	if i := slices.IndexFunc(res.Findings, func(f finding.Finding) bool { return f.Severity == finding.Fatal }); i >= 0 {
		fatal = res.Findings[i]
	}
	faults := []Fault{}
	for _, test := range res.Tests {
		if test.Verdict != result.Fail {
			continue
		}
		cause := fatal
		// Two launches of one run may fail for different reasons.
		if i := slices.IndexFunc(res.Findings, func(f finding.Finding) bool {
			return f.Severity == finding.Fatal && test.Log != "" && strings.Contains(f.Evidence, test.Log)
		}); i >= 0 {
			cause = res.Findings[i]
		}
		faults = append(faults, Fault{cmp.Or(cause.ID, string(test.Failure)), test.Name, test.Reason, cause.Remedy, hostsOf(test), test.Log})
	}
	if len(faults) == 0 && fatal.ID != "" {
		faults = append(faults, Fault{Cause: fatal.ID, Test: "all", Reason: fatal.Evidence, Remedy: fatal.Remedy, Hosts: []string{}})
	}
	return faults
}

// hostsOf falls back on where ranks left cores.
func hostsOf(test result.Test) []string {
	hosts := append([]string{}, test.Hosts...)
	if len(hosts) == 0 && test.Postmortem != nil {
		for _, core := range test.Postmortem.Cores {
			hosts = addOnce(hosts, core.Host)
		}
	}
	return hosts
}

// figuresOf takes one test for each figure, so that stacks are compared on the same traffic.
func figuresOf(res result.Smoke) []Figures {
	figures := []Figures{}
	for _, test := range res.Tests {
		for _, c := range test.Cases {
			if c.Verdict != result.Pass || !slices.Contains([]string{latencyTest, bandwidthTest}, test.Name) {
				continue
			}
			i := slices.IndexFunc(figures, func(f Figures) bool { return f.Transport == c.Transport })
			if i < 0 {
				i, figures = len(figures), append(figures, Figures{Transport: c.Transport})
			}
			if f := &figures[i]; test.Name == bandwidthTest {
				f.Bandwidth = max(f.Bandwidth, c.MegabytesPerSecond)
			} else if c.LatencyMicroseconds > 0 {
				f.Latency = min(cmp.Or(f.Latency, c.LatencyMicroseconds), c.LatencyMicroseconds)
			}
		}
	}
	return figures
}

const (
	latencyTest   = "pingpong"
	bandwidthTest = "bandwidth"
)

// withDefaults picks the tests where the user named none: connecting all to all, and those that measure speed.
func withDefaults(o session.Options) session.Options {
	if len(o.Tests) == 0 && o.Program == "" {
		// Every run is a fresh start already.
		o.Tests, o.WireupStarts = []string{"wireup", latencyTest, bandwidthTest}, cmp.Or(o.WireupStarts, 1)
		if o.SoakTime > 0 {
			o.Tests = append(o.Tests, "soak")
		}
	}
	return o
}
