package suites

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/tune"
	"github.com/mpiport/mpiport/internal/result"
)

// mostWrongCalls is how many a case lists.
const mostWrongCalls = 20

// knownBugs judges one round's conformance cases by the recipe's bugs that the install should have.
type knownBugs struct {
	*Runner
	bugs []*knownBug
	// ours says that the install was built from the source that the recipe describes.
	ours bool
}

type knownBug struct {
	recipe.KnownBug
	// evidence is the first sign of it, and test where that was. passed says that one of its cases has run to its end.
	evidence, test string
	passed         bool
}

// findKnownBugs takes those of the install's recipe, and those of the stack that it derives from or wraps, which its mpi.h names.
func findKnownBugs(ctx context.Context, r *Runner) ([]recipe.KnownBug, error) {
	applying := func(bugs []recipe.KnownBug, job tune.Job) []recipe.KnownBug {
		return slices.DeleteFunc(slices.Clone(bugs), func(bug recipe.KnownBug) bool {
			return len(job.Choose([]recipe.Setting{{Rule: bug.Rule, Links: bug.Links, Hosts: bug.Hosts}})) == 0
		})
	}
	bugs, macros := applying(r.bed.Recipe.KnownBugs, r.bed.Conditions), filepath.Join(r.bed.WorkDir, "macros.h")
	cc := r.Compiler
	cc.Libraries = nil
	// A compiler that cannot list its macros names no other stack.
	if failed, err := r.bed.Toolchain().Compile(ctx, cc, macros, "-E", "-dM", filepath.Join(r.bed.ProgramDir(), "main.c")); failed != nil || err != nil {
		return bugs, err
	}
	for _, base := range r.Recipes {
		if base.Name == r.bed.Recipe.Name || len(base.KnownBugs) == 0 || len(base.Identify.Refines) > 0 {
			continue
		}
		job, named := r.bed.Conditions, false
		if job.Install.Version, named = install.VersionIn(macros, base.Identify.Version); !named {
			continue
		}
		inherited := slices.Clone(base.KnownBugs)
		for i := range inherited {
			// The derivative may have fixed it, and a wrapper's library does not show what the stack's own links.
			inherited[i].Sometimes, inherited[i].Links = true, ""
		}
		bugs = append(bugs, applying(inherited, job)...)
	}
	return bugs, nil
}

func newKnownBugs(r *Runner) *knownBugs {
	m, err := install.ReadManifest(r.bed.Prefix)
	k := &knownBugs{Runner: r, ours: err == nil && m.Source.SHA256 != ""}
	for _, bug := range r.bugs {
		if !slices.Contains(m.PatchNames(), bug.FixedBy) {
			k.bugs = append(k.bugs, &knownBug{KnownBug: bug})
		}
	}
	return k
}

func (b *knownBug) note(s step, evidence string) {
	if b.evidence == "" {
		b.evidence, b.test = s.name+"/"+s.part+": "+evidence, s.name
	}
}

// layoutsPart ends the names of the parts that ask before each call whether to avoid it.
const layoutsPart = "layouts"

// avoid keeps a step from what is known to crash or hang, unless its test was named. It gives a skip if that is the whole step.
func (k *knownBugs) avoid(s *step, transport recipe.Transport) (Case, bool) {
	orAny := func(globs []string) []string {
		if len(globs) == 0 {
			return []string{"*"}
		}
		return globs
	}
	for _, bug := range k.bugs {
		switch {
		case !k.byDefault || !bug.Aborts || !bug.In(s.name, s.part) || !bug.Over(transport.Name):
		case strings.HasSuffix(s.part, layoutsPart):
			for _, call := range orAny(bug.Calls) {
				for _, datatype := range orAny(bug.Types) {
					s.avoided = append(s.avoided, path.Join(s.function(), call, datatype))
				}
			}
		default:
			bug.note(*s, "not run, as it would crash or hang")
			c := skipped(s.part, "known bug: it would crash or hang")
			c.Transport = transport.Name
			return c, true
		}
	}
	return Case{}, false
}

// judge fails a case for the first wrong call that no bug explains. One that shows only known bugs is a skip, and never a pass.
func (k *knownBugs) judge(s step, c *Case) {
	aborted := c.Verdict == result.Fail
	var shown *knownBug
	for _, bug := range k.bugs {
		if !bug.In(s.name, s.part) || !bug.Over(c.Transport) {
			continue
		}
		bug.passed = bug.passed || c.Verdict == result.Pass
		for i, call := range c.WrongCalls {
			if bug.Explains(call.Call, call.Type, call.Op) {
				c.WrongCalls[i].Known, shown = true, cmp.Or(shown, bug)
				bug.note(s, call.String())
			}
		}
		if bug.Aborts && c.Verdict == result.Fail && c.Failure != result.Launch && bug.Explains(c.stoppedIn.Call, c.stoppedIn.Type, c.stoppedIn.Op) {
			bug.note(s, c.Reason)
			aborted, shown = false, bug
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(c.WrongCalls), func(call result.WrongCall) bool { return call.Known })
	c.WrongCalls = distinct(slices.Concat(unknown, c.WrongCalls))
	switch {
	case len(unknown) > 0: // Whatever came after may have come of it.
		c.fail(result.Corrupt, fmt.Sprintf("rank %d: %s", unknown[0].Rank, unknown[0]))
		c.output, c.Postmortem = nil, nil
		for _, call := range distinct(unknown)[1:] {
			c.output = append(c.output, fmt.Sprintf("rank %d: %s", call.Rank, call))
		}
		c.Rerun = cmp.Or(c.Rerun, k.Rerun(s.name))
	case shown != nil && !aborted:
		c.skip("known bug: all that is wrong is listed in the recipe")
	}
}

// distinct keeps the first of each call, type and operation.
func distinct(calls []result.WrongCall) (kept []result.WrongCall) {
	for _, call := range calls {
		same := func(other result.WrongCall) bool {
			return other.Call == call.Call && other.Type == call.Type && other.Op == call.Op
		}
		if len(kept) < mostWrongCalls && !slices.ContainsFunc(kept, same) {
			kept = append(kept, call)
		}
	}
	return kept
}

// settled drops what a case that is no failure has left of one.
func (c Case) settled() Case {
	if c.Verdict != result.Fail {
		c.Failure, c.Rerun, c.Postmortem, c.Hosts, c.output = "", "", nil, nil, nil
	}
	return c
}

// report makes a finding of each bug that has shown, and of each that should have and has not.
func (k *knownBugs) report() {
	for _, bug := range k.bugs {
		switch {
		case bug.evidence != "":
			k.Findings.Add(finding.Finding{
				ID: "known-bug", Severity: finding.Known, Evidence: bug.evidence, Cause: strings.TrimSpace(bug.Why), Confirm: k.Rerun(bug.test), Remedy: bug.Remedy(),
			})
		case bug.passed && k.ours && !bug.Sometimes && k.ranAllOf(bug):
			k.Findings.Add(finding.Finding{
				ID: "known-bug-gone", Severity: finding.Fatal, Evidence: strings.Join(bug.Cases, ", ") + " passed",
				Cause:   "The recipe lists a bug that this build does not show: " + strings.TrimSpace(bug.Why),
				Confirm: "read " + bug.Pos.String(), Remedy: "Narrow the entry's when, name the patch in fixed_by, or remove it.",
			})
		}
	}
}

func (k *knownBugs) ranAllOf(bug *knownBug) bool {
	return !slices.ContainsFunc(k.table, func(t test) bool {
		return !slices.Contains(k.Tests, t.name) && slices.ContainsFunc(t.parts, func(part string) bool { return bug.In(t.name, part) })
	})
}
