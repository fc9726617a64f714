// Package report is what commands print: one form for JSON, and one for people.
package report

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Cells is the report of plan, build and smoke.
type Cells struct {
	Schema int     `json:"schema"`
	Cells  []*Cell `json:"cells"`
}

// Cell is one stack on one platform.
type Cell struct {
	Platform string            `json:"platform"`
	Stack    string            `json:"stack"`
	Version  string            `json:"version"`
	Verdict  result.Verdict    `json:"verdict"`
	Options  map[string]string `json:"options"`

	Configure   []string        `json:"configure"`
	Patches     []string        `json:"patches"`
	Choices     []result.Choice `json:"choices"`
	Sources     []Source        `json:"sources"`
	Proven      []recipe.Proof  `json:"proven"`
	Unsupported *result.Refusal `json:"unsupported,omitempty"`
	Known       []Known         `json:"known_failures"`

	Prefix string `json:"prefix"`
	// Package is the tarball of --package, and BuiltOn the host of --build-on.
	Package string `json:"package,omitempty"`
	BuiltOn string `json:"built_on,omitempty"`
	// BuiltBecause is empty for a cell that was up to date.
	BuiltBecause []string          `json:"built_because"`
	Steps        []result.Step     `json:"steps"`
	FailedStep   *result.StepError `json:"failed_step,omitempty"`
	Logs         string            `json:"logs,omitempty"`
	Seconds      float64           `json:"seconds"`
	// Error is why a cell failed before any test could say.
	Error    string           `json:"error,omitempty"`
	Features []result.Feature `json:"features"`
	Checks   []result.Check   `json:"checks"`
	// CheckRecords is what Checks is made from, once the counters have run.
	CheckRecords []result.CheckRecord `json:"-"`

	Node     string `json:"node"`
	Emulated bool   `json:"emulated"`
	// Nodes holds the facts of the hosts that the tests ran on.
	Nodes []facts.Node `json:"nodes"`
	result.Smoke
}

// Known is a failure that the data declares.
type Known struct {
	Fails        []string `json:"fails"`
	Intermittent bool     `json:"intermittent"`
	Why          string   `json:"why"`
	From         string   `json:"from"`
	// Passed says that it should have shown in a matrix, and did not.
	Passed bool `json:"passed"`
}

// Source is one of a release's pinned tarballs.
type Source struct {
	Origin string `json:"origin"`
	// URL is, for the distribution, a path under its archive's root.
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// NewCell returns a cell with every list present.
func NewCell(platform, stack, version, prefix string) *Cell {
	return &Cell{
		Platform: platform, Stack: stack, Version: version, Prefix: prefix, Options: map[string]string{},
		Configure: []string{}, Patches: []string{}, Choices: []result.Choice{}, Sources: []Source{}, Proven: []recipe.Proof{}, Known: []Known{},
		BuiltBecause: []string{}, Steps: []result.Step{}, Features: []result.Feature{}, Checks: []result.Check{}, Nodes: []facts.Node{},
		Smoke: result.Smoke{Tests: []result.Test{}, Findings: []finding.Finding{}, Env: map[string]string{}},
	}
}

// FromPlan returns the cell of a plan that is to be installed at prefix.
func FromPlan(p *plan.Plan, prefix string) *Cell {
	c := NewCell(p.Platform.Name, p.Recipe.Name, p.Release.Version.String(), "")
	c.Options, c.Choices, c.Proven = p.Options, p.Choices, append(c.Proven, p.Release.Proven...)
	if c.Unsupported = p.Unsupported; c.Unsupported != nil {
		c.Verdict = result.Unsupported
		remedy := "Choose another stack, platform or option."
		if c.Unsupported.Nearest != "" {
			remedy = "The nearest version that works is " + c.Unsupported.Nearest + ": --stack " + c.Stack + "@" + c.Unsupported.Nearest
		}
		c.Findings = append(c.Findings, finding.Finding{
			ID: "unsupported", Severity: finding.Fatal, Evidence: c.Unsupported.From, Cause: c.Unsupported.Why,
			Confirm: "mpiport plan " + c.Platform + " --stack " + c.Stack + "@" + c.Version, Remedy: remedy,
		})
		return c
	}
	c.Verdict, c.Prefix = result.Planned, prefix
	for _, known := range p.KnownFailures {
		c.Known = append(c.Known, Known{Fails: append([]string{}, known.Fails...), Intermittent: known.Intermittent, Why: strings.TrimSpace(known.Why), From: known.Pos.String()})
	}
	c.Configure, c.Patches = append([]string{"--prefix=" + prefix}, p.ConfigureArgs()...), p.Values(result.ChoicePatch)
	for _, s := range []Source{{"upstream", p.Release.URL, p.Release.SHA256}, {"distro", p.Release.Distro.Path, p.Release.Distro.SHA256}} {
		if s.SHA256 != "" {
			c.Sources = append(c.Sources, s)
		}
	}
	return c
}

// FailureLogs points to each place where a cell names the log of something that failed.
func (c *Cell) FailureLogs() []*string {
	var logs []*string
	if c.FailedStep != nil {
		logs = append(logs, &c.FailedStep.Log, &c.FailedStep.ConfigLog)
	}
	for i := range c.Checks {
		if check := &c.Checks[i]; check.Verdict == result.Fail {
			logs = append(logs, &check.Log)
		}
	}
	for i := range c.Tests {
		test := &c.Tests[i]
		if test.Verdict == result.Fail {
			logs = append(logs, &test.Log)
		}
		for j := range test.Cases {
			if test.Cases[j].Verdict == result.Fail {
				logs = append(logs, &test.Cases[j].Log)
			}
		}
	}
	return slices.DeleteFunc(logs, func(log *string) bool { return *log == "" })
}

// Failed reports whether a cell failed or could not be built at all.
func (r Cells) Failed() bool {
	for _, c := range r.Cells {
		if c.Verdict == result.Fail || c.Verdict == result.Unsupported {
			return true
		}
	}
	return false
}

// WriteJSON prints a report.
func WriteJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
