// Package summary merges runs, and words the result for people, for CI systems and for a browser.
// Any text in a run may come from a log, so each form escapes all of it.
package summary

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/matrix"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/runs"
	"github.com/mpiport/mpiport/internal/smoke"
)

// Summary is the latest result of each cell of some runs.
type Summary struct {
	Schema int `json:"schema"`
	// Runs are those that have something left in it.
	Runs  []runs.Origin `json:"runs"`
	Cells []*Entry      `json:"cells"`
	Nodes []facts.Node  `json:"nodes"`
	// MissingShards lists, as I/N, the parts of a matrix that no run is of.
	MissingShards []string `json:"missing_shards"`
}

// Entry is a cell's result.
type Entry struct {
	// Label is the cell's name, and what tells it from others of that name.
	Label string `json:"name"`
	RunID string `json:"run"`
	*runs.Cell
	Run *runs.Run `json:"-"`
}

// Merge takes runs, oldest first.
func Merge(all []*runs.Run) *Summary {
	s := &Summary{Schema: report.Schema, Runs: []runs.Origin{}, Cells: []*Entry{}, MissingShards: missingShards(all)}
	for _, r := range all {
		for _, c := range r.Cells {
			s.add(&Entry{RunID: r.ID, Cell: c, Run: r})
		}
	}
	slices.SortStableFunc(s.Cells, func(a, b *Entry) int {
		return cmp.Or(strings.Compare(a.Platform, b.Platform), strings.Compare(a.Name(), b.Name()))
	})
	s.label()
	var probed []*runs.Run
	s.Nodes, probed = latestNodes(all)
	for _, r := range all {
		if slices.Contains(probed, r) || slices.ContainsFunc(s.Cells, func(e *Entry) bool { return e.Run == r }) {
			s.Runs = append(s.Runs, r.Origin)
		}
	}
	return s
}

func (s *Summary) add(e *Entry) {
	hasResult := func(other *Entry) bool { return other.Name() == e.Name() && !other.onlyListed() }
	if e.onlyListed() && slices.ContainsFunc(s.Cells, hasResult) {
		return
	}
	s.Cells = append(slices.DeleteFunc(s.Cells, e.replaces), e)
}

// onlyListed tells a cell that a plan or a listing names from one that a matrix set out to run.
func (e *Entry) onlyListed() bool { return e.Outcome == runs.NotRun && e.Run.Mpiport == "" }

// replaces reports whether e makes an earlier result out of date. A narrower test, or one on another node, hides nothing.
func (e *Entry) replaces(earlier *Entry) bool {
	switch {
	case e.Name() != earlier.Name():
		return false
	case earlier.Outcome == runs.NotRun:
		return true
	case e.Outcome == runs.NotRun:
		return false
	case earlier.Outcome == runs.Unsupported:
		return maps.Equal(e.Options, earlier.Options)
	case earlier.variant() == "": // it was refused before it had a plan
		return true
	case e.variant() != earlier.variant():
		return false
	case e.FailedStep != nil || len(earlier.Tests) == 0:
		return true
	}
	return e.Node == earlier.Node && !slices.ContainsFunc(earlier.Tests, func(t smoke.Test) bool { return !e.ran(t) })
}

func (e *Entry) ran(earlier smoke.Test) bool {
	i := slices.IndexFunc(e.Tests, func(t smoke.Test) bool { return t.Name == earlier.Name })
	return i >= 0 && !slices.ContainsFunc(earlier.Cases, func(old smoke.Case) bool {
		return old.Verdict == smoke.Fail && !slices.ContainsFunc(e.Tests[i].Cases, func(c smoke.Case) bool { return c.Transport == old.Transport })
	})
}

// variant words what sets one build of a version apart. A vendor's has only its prefix.
func (e *Entry) variant() string {
	if len(e.Configure) == 0 {
		return e.Prefix
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(e.Options)) {
		words = append(words, strings.TrimSuffix("+"+name+"="+e.Options[name], "="))
	}
	chosen := plan.Plan{Choices: e.Choices}
	for _, name := range chosen.Values(plan.LeftOut) {
		words = append(words, "-"+filepath.Base(name))
	}
	for _, arg := range e.Configure {
		if strings.HasPrefix(arg, "CC=") {
			words = append(words, arg)
		}
	}
	return strings.Join(append(words, chosen.Values(plan.Module)...), " ")
}

// label gives each entry a name of its own, with no more in it than that takes.
func (s *Summary) label() {
	for _, e := range s.Cells {
		e.Label = e.Name()
	}
	for _, detail := range []func(*Entry) []string{
		func(e *Entry) []string { return strings.Fields(e.variant()) },
		func(e *Entry) []string { return []string{strings.TrimSuffix("on "+e.Node, "on ")} },
		func(e *Entry) []string { return []string{fmt.Sprintf("#%d", slices.Index(s.Cells, e)+1)} },
	} {
		alike := map[string][]*Entry{}
		for _, e := range s.Cells {
			alike[e.Label] = append(alike[e.Label], e)
		}
		for _, group := range alike {
			for _, e := range group {
				own := slices.DeleteFunc(detail(e), func(word string) bool {
					return !slices.ContainsFunc(group, func(other *Entry) bool { return !slices.Contains(detail(other), word) })
				})
				e.Label = strings.TrimSpace(e.Label + " " + strings.Join(own, " "))
			}
		}
	}
}

func missingShards(all []*runs.Run) []string {
	seen := map[matrix.Shard]bool{}
	counts := map[int]bool{}
	for _, r := range all {
		var shard matrix.Shard
		if shard.Set(r.Shard) == nil {
			seen[shard], counts[shard.Count] = true, true
		}
	}
	missing := []string{}
	for _, count := range slices.Sorted(maps.Keys(counts)) {
		for i := range count {
			if shard := (matrix.Shard{Index: i + 1, Count: count}); !seen[shard] {
				missing = append(missing, shard.String())
			}
		}
	}
	return missing
}

// Failed reports whether a cell's outcome is bad, or a shard is missing.
func (s *Summary) Failed() bool {
	return len(s.MissingShards) > 0 || slices.ContainsFunc(s.Cells, func(e *Entry) bool { return e.Outcome.Bad() })
}
