// Package portcheck compiles small programs against a configured tree, to find
// the faults of a port that its smoke tests cannot show under emulation.
package portcheck

import (
	"fmt"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/result"
)

func judged(r result.CheckRecord, verdict result.Verdict, format string, args ...any) result.CheckRecord {
	r.Verdict, r.Detail = verdict, fmt.Sprintf(format, args...)
	return r
}

func find(records []result.CheckRecord, kind result.CheckKind, subject string) (result.CheckRecord, bool) {
	i := slices.IndexFunc(records, func(r result.CheckRecord) bool { return r.Name == kind && r.Subject == subject })
	if i < 0 {
		return result.CheckRecord{}, false
	}
	return records[i], true
}

var findings = map[result.CheckKind]finding.Finding{
	result.FenceCheck: {
		ID:     "missing-barriers",
		Cause:  "This CPU reorders accesses to memory, and the barrier does not stop it. Ranks that share memory will now and then read stale data, which an emulator on x86 never shows.",
		Remedy: "Patch the barrier to emit a fence; __atomic_thread_fence(__ATOMIC_SEQ_CST) is right on every CPU. If it emits one that the platform does not list, add that under [fences].",
	},
	result.CounterCheck: {
		ID:     "no-cycle-counter",
		Cause:  "The stack has no timer that works on this machine.",
		Remedy: "Patch the timer to read a counter that user programs may read, which mpiport probe names, or to call clock_gettime.",
	},
	result.LayoutCheck: {
		ID:     "heterogeneous-mismatch",
		Cause:  "The two platforms lay out these structures differently, so each misreads what the other sends.",
		Remedy: "Build both with a patch that gives the members the same size and alignment everywhere; see whether --without-patch leaves one out, or one install is older than it.",
	},
}

// Finding names the problem of a check that failed.
func Finding(r result.CheckRecord) finding.Finding {
	f := findings[r.Name]
	f.Severity, f.Evidence, f.Confirm = finding.Fatal, r.Subject+": "+r.Detail, "cat "+r.Log
	if r.Uncompiled {
		f.Cause = "The check does not compile for this target, so nothing shows that this part of the stack works."
		f.Remedy = "If the error is in the stack's code, give that code a branch for this architecture in a patch. If the stack has moved a header or a name, fix the recipe's check."
	}
	return f
}
