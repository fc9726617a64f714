// Package runs stores what each build, smoke test, probe and matrix found, and reads it back.
package runs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/result"
)

// Schema is the version of run.json.
const Schema = 1

// Run is one command's results. The JSON that build, smoke and probe print is a Run without its Origin.
type Run struct {
	Schema int `json:"schema"`
	Origin
	Cells []*Cell `json:"cells"`
	// Nodes are those of a probe. A cell has its own.
	Nodes []facts.Node `json:"nodes"`

	// dir holds the cells' kept files.
	dir string
}

// Origin says who ran what, and when.
type Origin struct {
	ID      string    `json:"id"`
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	// Mpiport is its version, and System the distribution and kernel under it.
	Mpiport string `json:"mpiport"`
	System  string `json:"system"`
	// Host, User and Home are what a bundle has to replace, wherever it is made.
	Host string `json:"host"`
	User string `json:"user"`
	Home string `json:"home"`
	// Commit is that of the site directory or the checkout, if it is in git.
	Commit string `json:"commit,omitempty"`
	// Shard is I/N, for a part of a matrix.
	Shard string `json:"shard,omitempty"`
}

// Flag lists the values that the command gave a flag, such as --on.
func (o Origin) Flag(name string) (values []string) {
	for i, word := range o.Command {
		if value, joined := strings.CutPrefix(word, name+"="); joined {
			values = append(values, value)
		} else if word == name && i+1 < len(o.Command) {
			values = append(values, o.Command[i+1])
		}
	}
	return values
}

// Cell is a cell as it is stored.
type Cell struct {
	result.Cell
	*result.Mixing
	Outcome Outcome `json:"outcome"`
	// Files are the logs and patches of a failed cell, as paths in the run's directory.
	Files []string `json:"files"`
}

// Outcome is a cell's verdict in the light of its known failures.
type Outcome string

// The outcomes.
const (
	Pass           Outcome = "pass"
	Built          Outcome = "built"
	Fail           Outcome = "fail"
	KnownFailure   Outcome = "known-failure"
	UnexpectedPass Outcome = "unexpected-pass"
	Unsupported    Outcome = "unsupported"
	NotRun         Outcome = "not-run"
)

// Outcomes lists them, the worst first.
var Outcomes = []Outcome{Fail, UnexpectedPass, NotRun, KnownFailure, Unsupported, Built, Pass}

// Bad reports whether somebody has to look.
func (o Outcome) Bad() bool { return o == Fail || o == UnexpectedPass || o == NotRun }

// NewCell takes a cell's verdict for its outcome.
func NewCell(c *result.Cell) *Cell {
	return &Cell{Cell: *c, Outcome: outcomeOf(c.Verdict), Files: []string{}}
}

func outcomeOf(v result.Verdict) Outcome {
	if v == result.Planned {
		return NotRun
	}
	return Outcome(v)
}

// Name is PLATFORM/STACK@VERSION, with both platforms for a mixed job.
func (c *Cell) Name() string {
	name := cmp.Or(c.Platform, "unknown")
	if c.Mixing != nil {
		name += "+" + c.Against
	}
	if name += "/" + c.Stack; c.Version != "" {
		name += "@" + c.Version
	}
	return name
}

// Failed reports whether a cell's outcome is bad.
func (r *Run) Failed() bool {
	return slices.ContainsFunc(r.Cells, func(c *Cell) bool { return c.Outcome.Bad() })
}
