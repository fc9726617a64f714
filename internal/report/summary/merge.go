package summary

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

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
	case e.Name() != earlier.Name() || e.Program != earlier.Program:
		return false
	case earlier.Outcome == runs.NotRun:
		return earlier.onlyListed() || e.hasOptionsOf(earlier)
	case e.Outcome == runs.NotRun:
		return false
	case earlier.Outcome == runs.Unsupported:
		return maps.Equal(e.Options, earlier.Options)
	case earlier.variant() == "": // it was refused before it had a plan
		return true
	case e.variant() != earlier.variant():
		return false
	case e.FailedStep != nil:
		return true
	case earlier.Node != "" && e.place() != earlier.place():
		return false
	}
	tried := e.tried(false)
	return !slices.ContainsFunc(earlier.tried(true), func(part string) bool { return !slices.Contains(tried, part) })
}

func (e *Entry) hasOptionsOf(other *Entry) bool {
	for name, value := range other.Options {
		if own, on := e.Options[name]; !on || own != value {
			return false
		}
	}
	return true
}

// place is the node, where each machine has a local of its own.
func (e *Entry) place() string {
	if e.Node == string(nodespec.Local) {
		return strings.TrimSpace(e.Node + " " + e.Run.Host)
	}
	return e.Node
}

// tried names the tests that got a verdict, and the cases, checks and features that got one, or only those that failed.
func (e *Entry) tried(onlyFailed bool) (names []string) {
	note := func(verdict result.Verdict, name ...string) {
		if verdict == result.Fail || verdict == result.Pass && !onlyFailed {
			names = append(names, strings.Join(name, "\x00"))
		}
	}
	for _, check := range e.Checks {
		note(check.Verdict, string(check.Name), check.Subject)
	}
	for _, feature := range e.Features {
		note(feature.Verdict, "feature", feature.Name)
	}
	for _, test := range e.Tests {
		if test.Verdict != result.Skip {
			names = append(names, test.Name)
		}
		for _, c := range test.Cases {
			note(c.Verdict, test.Name, c.Label())
		}
	}
	return names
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
	for _, name := range result.Chosen(e.Choices, result.ChoiceLeftOut) {
		words = append(words, "-"+filepath.Base(name))
	}
	words = append(words, result.OwnSource(e.Choices)...)
	for _, arg := range e.Configure {
		if strings.HasPrefix(arg, "CC=") {
			words = append(words, arg)
		}
	}
	return strings.Join(append(words, result.Chosen(e.Choices, result.ChoiceModule)...), " ")
}

// label gives each entry a name of its own, with no more in it than that takes.
func (s *Summary) label() {
	for _, e := range s.Cells {
		e.Label = e.Name()
	}
	for _, detail := range []func(*Entry) []string{
		func(e *Entry) []string { return strings.Fields(e.variant()) },
		func(e *Entry) []string { return []string{strings.TrimSuffix("in "+filepath.Dir(e.Program), "in .")} },
		func(e *Entry) []string { return []string{strings.TrimSuffix("on "+e.Node, "on ")} },
		func(e *Entry) []string { return []string{strings.TrimSuffix("from "+e.Run.Host, "from ")} },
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

// missingShards looks at the newest matrix that was sharded, unless a later run has had all its cells and more.
func missingShards(all []*runs.Run) []string {
	var (
		count  int
		commit string
		seen   map[int]bool
		cells  map[string]bool
	)
	for _, r := range all {
		var shard runs.Shard
		if shard.Set(r.Shard) != nil {
			if r.Mpiport != "" && len(r.Cells) > len(cells) && hasAll(r, cells) {
				count = 0
			}
			continue
		}
		if shard.Count != count || r.Commit != commit && r.Commit != "" && commit != "" {
			count, seen, cells = shard.Count, map[int]bool{}, map[string]bool{}
		}
		seen[shard.Index], commit = true, cmp.Or(r.Commit, commit)
		for _, c := range r.Cells {
			cells[c.Name()] = true
		}
	}
	missing := []string{}
	for i := 1; i <= count; i++ {
		if !seen[i] {
			missing = append(missing, runs.Shard{Index: i, Count: count}.String())
		}
	}
	return missing
}

func hasAll(r *runs.Run, cells map[string]bool) bool {
	left := maps.Clone(cells)
	for _, c := range r.Cells {
		delete(left, c.Name())
	}
	return len(left) == 0
}
