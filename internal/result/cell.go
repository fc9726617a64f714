package result

import (
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Cell is one stack on one platform, as JSON gives it. It is made at the edge, and holds no state of a run.
type Cell struct {
	Platform string            `json:"platform"`
	Stack    string            `json:"stack"`
	Version  string            `json:"version"`
	Verdict  Verdict           `json:"verdict"`
	Options  map[string]string `json:"options"`

	Configure   []string       `json:"configure"`
	Patches     []string       `json:"patches"`
	Choices     []Choice       `json:"choices"`
	Sources     []Source       `json:"sources"`
	Proven      []recipe.Proof `json:"proven"`
	Unsupported *Refusal       `json:"unsupported,omitempty"`
	Known       []Known        `json:"known_failures"`
	KnownBugs   []KnownBug     `json:"known_bugs,omitempty"`
	// Libraries are those that are built first.
	Libraries []BuiltLibrary `json:"libraries,omitempty"`

	Prefix string `json:"prefix"`
	// Package is the tarball of --package, and BuiltOn the host of --build-on.
	Package string `json:"package,omitempty"`
	BuiltOn string `json:"built_on,omitempty"`
	// BuiltBecause is empty for a cell that was up to date.
	BuiltBecause []string   `json:"built_because"`
	Steps        []Step     `json:"steps"`
	FailedStep   *StepError `json:"failed_step,omitempty"`
	Logs         string     `json:"logs,omitempty"`
	Seconds      float64    `json:"seconds"`
	// Error is why a cell failed before any test could say.
	Error    string    `json:"error,omitempty"`
	Features []Feature `json:"features"`
	Checks   []Check   `json:"checks"`

	Node     string `json:"node"`
	Emulated bool   `json:"emulated"`
	// Nodes holds the facts of the hosts that the tests ran on.
	Nodes []facts.Node `json:"nodes"`
	Smoke
}

// BuiltLibrary is the plan of a library that a cell is built on.
type BuiltLibrary struct {
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Prefix    string   `json:"prefix"`
	Sources   []Source `json:"sources"`
	Patches   []string `json:"patches"`
	Configure []string `json:"configure"`
}

// AsLibrary is what another cell's report says of a library's.
func (c *Cell) AsLibrary() BuiltLibrary {
	return BuiltLibrary{c.Stack, c.Version, c.Prefix, c.Sources, c.Patches, c.Configure}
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

// KnownBug is a bug of the stack's that a build should have.
type KnownBug struct {
	Cases []string `json:"cases"`
	// Sometimes says that it depends on more than the plan knows.
	Sometimes bool   `json:"sometimes"`
	Why       string `json:"why"`
	From      string `json:"from"`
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
		Configure: []string{}, Patches: []string{}, Choices: []Choice{}, Sources: []Source{}, Proven: []recipe.Proof{}, Known: []Known{},
		BuiltBecause: []string{}, Steps: []Step{}, Features: []Feature{}, Checks: []Check{}, Nodes: []facts.Node{},
		Smoke: Smoke{Tests: []Test{}, Findings: []finding.Finding{}, Env: map[string]string{}},
	}
}

// FailureLogs points to each place where a cell names the log of something that failed.
func (c *Cell) FailureLogs() []*string {
	var logs []*string
	if c.FailedStep != nil {
		logs = append(logs, &c.FailedStep.Log, &c.FailedStep.ConfigLog)
	}
	for i := range c.Checks {
		if check := &c.Checks[i]; check.Verdict == Fail {
			logs = append(logs, &check.Log)
		}
	}
	for i := range c.Tests {
		test := &c.Tests[i]
		if test.Verdict == Fail {
			logs = append(logs, &test.Log)
		}
		for j := range test.Cases {
			if test.Cases[j].Verdict == Fail {
				logs = append(logs, &test.Cases[j].Log)
			}
		}
	}
	return slices.DeleteFunc(logs, func(log *string) bool { return *log == "" })
}

// MixedCell is one stack in one job across two platforms. The Cell describes the first.
type MixedCell struct {
	*Cell
	Mixing
}

// Mixing is what a mixed job adds to a cell.
type Mixing struct {
	Against        string      `json:"against"`
	AgainstPrefix  string      `json:"against_prefix"`
	AgainstPatches []string    `json:"against_patches"`
	Directions     []Direction `json:"directions"`
	// UnsupportedTypes differ in size between the two.
	UnsupportedTypes []TypeSizes `json:"unsupported_types"`
}
