package barriers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// FindingID is that of a Fault.
const FindingID = "unordered-access"

// Spelling is how some code writes its barriers. What is empty is left to the compiler's built-in.
type Spelling struct{ Read, Write, Full string }

// ReviewedBy reports whether an entry of a recipe is about the fault.
func (f Fault) ReviewedBy(entry recipe.ReviewedAccess) bool {
	names := func(a Access) []string { return append([]string{a.Name()}, a.Within...) }
	return entry.Covers(names(f.First), names(f.Second))
}

// Finding words a group of faults by its first. spelling is asked about the modules in which barriers are missing.
func Finding(group []Fault, spelling func(module string) Spelling, confirm string) finding.Finding {
	f := group[0]
	var causes, remedies []string
	if f.NoRelease {
		earlier, line := "the payload's "+f.First.kind(), "__atomic_thread_fence(__ATOMIC_RELEASE)"
		if f.Relayed {
			earlier = "what its thread has seen of another thread's " + f.First.kind()
		}
		if own := spelling(f.FlagStore.Module); slices.ContainsFunc(group, func(g Fault) bool { return g.Relayed || !g.First.IsStore }) {
			line = cmp.Or(own.Full, line)
		} else {
			line = cmp.Or(own.Write, line)
		}
		causes = append(causes, fmt.Sprintf("The side that stores the flag lacks a release: in %s, nothing orders %s before the flag's store.", f.FlagStore.Source(), earlier))
		remedies = append(remedies, fmt.Sprintf("Add `%s;` before the flag's store in %s.", line, f.FlagStore))
	}
	if f.NoAcquire {
		line := "__atomic_thread_fence(__ATOMIC_ACQUIRE)"
		if own := spelling(f.FlagLoad.Module); slices.ContainsFunc(group, func(g Fault) bool { return g.Second.IsStore }) {
			line = cmp.Or(own.Full, line)
		} else {
			line = cmp.Or(own.Read, line)
		}
		causes = append(causes, fmt.Sprintf("The side that loads the flag lacks an acquire: in %s, nothing orders the flag's load before the payload's %s.", f.FlagLoad.Source(), f.Second.kind()))
		remedies = append(remedies, fmt.Sprintf("Add `%s;` after the flag's load in %s.", line, f.FlagLoad))
	}
	if f.WrongKind != nil {
		causes = append(causes, fmt.Sprintf("The barrier in %s is of the wrong kind.", f.WrongKind.Source()))
	}
	return finding.Finding{
		ID: FindingID, Severity: finding.Fatal, Evidence: evidence(group), Confirm: confirm,
		Cause: strings.Join(append(causes, f.harm()), " "), Remedy: strings.Join(remedies, " "),
	}
}

// Harmless words a group of faults that an entry of the recipe has reviewed.
func Harmless(group []Fault, entry recipe.ReviewedAccess, confirm string) finding.Finding {
	return finding.Finding{
		ID: FindingID, Severity: finding.Harmless, Evidence: evidence(group), Cause: entry.Why, Confirm: confirm,
		Remedy: fmt.Sprintf("None is needed: it is listed as reviewed at %s.", entry.Pos),
	}
}

func (f Fault) harm() string {
	switch {
	case !f.First.IsStore:
		return "So the buffer is handed back before it has been read, and the load can see the next contents."
	case f.Second.IsStore:
		return "So the earlier store can land after the later one, and undo it."
	}
	return "So the load can see the old contents."
}

func evidence(group []Fault) string {
	f := group[0]
	var times uint64
	for _, other := range group {
		times += other.Times
	}
	return fmt.Sprintf("payload %s: %s\nflag store: %s\nflag load: %s\npayload %s: %s\nseen %s, at %s of instructions",
		f.First.kind(), f.First, f.FlagStore, f.FlagLoad, f.Second.kind(), f.Second, result.Counted(int(times), "time"), result.Counted(len(group), "pair"))
}
