package upstream

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// knownFailure is a recipe's known bug, with those of its globs that are for these cases.
type knownFailure struct {
	recipe.KnownBug
	globs []string
}

type knownFailures []knownFailure

func newKnownFailures(bugs []recipe.KnownBug) (known knownFailures) {
	for _, bug := range bugs {
		k := knownFailure{KnownBug: bug}
		for _, glob := range bug.Cases {
			if rest, is := strings.CutPrefix(glob, result.UpstreamTest+"/"); is {
				k.globs = append(k.globs, rest)
			}
		}
		known = append(known, k)
	}
	return known
}

func (k knownFailure) covers(c testCase) bool { return slices.ContainsFunc(k.globs, c.matches) }

// of returns the first entry for a case, or nil.
func (known knownFailures) of(c testCase) *knownFailure {
	if i := slices.IndexFunc(known, func(k knownFailure) bool { return k.covers(c) }); i >= 0 {
		return &known[i]
	}
	return nil
}

func (known knownFailures) avoid(c testCase) bool {
	return slices.ContainsFunc(known, func(k knownFailure) bool { return k.Aborts && k.covers(c) })
}

// judge turns each known failure into a skip, never a pass. It makes a finding of each entry that
// has shown, and of each glob that should have and has not.
func (known knownFailures) judge(r *run, results []Result) (findings []finding.Finding) {
	for _, k := range known {
		var shown []string
		for i, c := range r.cases {
			if k.covers(c) && (results[i].Verdict == result.Fail || len(r.Only) == 0 && k.Aborts && c.skip == "") {
				shown = append(shown, c.program)
			}
		}
		if shown = slices.Compact(shown); len(shown) > 0 {
			findings = append(findings, k.finding(shown, r.Rerun))
		}
		if gone := k.gone(r, results); len(gone) > 0 && r.Strict && !k.Sometimes {
			findings = append(findings, finding.Finding{
				ID: "known-bug-gone", Severity: finding.Fatal, Evidence: result.ListText(gone) + " passed",
				Cause:   "The recipe lists a bug that this build does not show: " + strings.TrimSpace(k.Why),
				Confirm: "read " + k.Pos.String(), Remedy: "Narrow the entry's when or cases, name the patch in fixed_by, or remove it.",
			})
		}
	}
	for i, c := range r.cases {
		if k, res := known.of(c), &results[i]; k != nil && res.Verdict == result.Fail {
			res.Note = fmt.Sprintf("%s: %s. %s", res.Failure, res.Reason, strings.TrimSpace(k.Why))
			res.Verdict, res.Reason = result.Skip, "known failure, whatever the machine"
			if k.When.TestsFacts() {
				res.Reason = "known failure of this kind of machine"
			}
			res.dropFailure()
		}
	}
	return findings
}

func (k knownFailure) finding(programs []string, rerun string) finding.Finding {
	return finding.Finding{
		ID: "known-bug", Severity: finding.Known, Evidence: result.UpstreamTest + ": " + result.ListText(programs),
		Cause: strings.TrimSpace(k.Why), Confirm: rerun + " --upstream-only=" + programs[0], Remedy: k.Remedy(),
	}
}

// gone lists the globs of which every case that can run has run, and passed.
func (k knownFailure) gone(r *run, results []Result) (globs []string) {
	for _, glob := range k.globs {
		runnable, passed := 0, 0
		for _, c := range r.all {
			if c.skip == "" && c.matches(glob) {
				runnable++
			}
		}
		for i, c := range r.cases {
			if results[i].Verdict == result.Pass && c.matches(glob) {
				passed++
			}
		}
		if passed > 0 && passed == runnable {
			globs = append(globs, result.UpstreamTest+"/"+glob)
		}
	}
	return globs
}
