// Package portcheck compiles small programs against a configured tree, to find
// the faults of a port that its smoke tests cannot show under emulation.
package portcheck

import (
	"fmt"
	"io"
	"slices"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/result"
)

// Kind is what a check looks at.
type Kind string

// The kinds of check.
const (
	Fence   Kind = "fence"
	Counter Kind = "counter"
	Layout  Kind = "layout"
)

// Result is the outcome of one check, as reports give it.
type Result struct {
	Name    Kind           `json:"name"`
	Subject string         `json:"subject"`
	Verdict result.Verdict `json:"verdict"`
	// Detail is what was seen, or the reason for a skip.
	Detail string `json:"detail"`
	// Node is where a counter ran, and Against the platform that a layout was compared with.
	Node    string `json:"node,omitempty"`
	Against string `json:"against,omitempty"`
	// Log has the compiler's command and its output.
	Log string `json:"log,omitempty"`
}

// Record is what an install keeps of a check.
type Record struct {
	Result
	// Key stands for the check as it was declared, so that a changed one is made again.
	Key string `json:"key"`
	// Uncompiled marks a check that failed for not compiling.
	Uncompiled bool `json:"uncompiled,omitempty"`
	// Program is a counter's executable, which ProgramSum tells from that of another build.
	Program    string `json:"program,omitempty"`
	ProgramSum string `json:"program_sum,omitempty"`
	// Types are a layout's measurements.
	Types []Type `json:"types,omitempty"`
}

func (r Record) with(verdict result.Verdict, format string, args ...any) Record {
	r.Verdict, r.Detail = verdict, fmt.Sprintf(format, args...)
	return r
}

func find(records []Record, kind Kind, subject string) (Record, bool) {
	i := slices.IndexFunc(records, func(r Record) bool { return r.Name == kind && r.Subject == subject })
	if i < 0 {
		return Record{}, false
	}
	return records[i], true
}

var problems = map[Kind]finding.Finding{
	Fence: {
		ID:     "missing-barriers",
		Cause:  "This CPU reorders accesses to memory, and the barrier does not stop it. Ranks that share memory will now and then read stale data, which an emulator on x86 never shows.",
		Remedy: "Patch the barrier to emit a fence; __atomic_thread_fence(__ATOMIC_SEQ_CST) is right on every CPU. If it emits one that the platform does not list, add that under [fences].",
	},
	Counter: {
		ID:     "no-cycle-counter",
		Cause:  "The stack has no timer that works on this machine.",
		Remedy: "Patch the timer to read a counter that user programs may read, which mpiport probe names, or to call clock_gettime.",
	},
	Layout: {
		ID:     "heterogeneous-mismatch",
		Cause:  "The two platforms lay out these structures differently, so each misreads what the other sends.",
		Remedy: "Build both with a patch that gives the members the same size and alignment everywhere; see whether --without-patch leaves one out, or one install is older than it.",
	},
}

// Finding names the problem of a check that failed.
func (r Record) Finding() finding.Finding {
	f := problems[r.Name]
	f.Severity, f.Evidence, f.Confirm = finding.Fatal, r.Subject+": "+r.Detail, "cat "+r.Log
	if r.Uncompiled {
		f.Cause = "The check does not compile for this target, so nothing shows that this part of the stack is sound."
		f.Remedy = "If the error is in the stack's code, give that code a branch for this architecture in a patch. If the stack has moved a header or a name, fix the recipe's check."
	}
	return f
}

// WriteText writes a line for each check, in the columns of the smoke tests.
func WriteText(w io.Writer, results []Result) {
	for _, r := range results {
		verdict := string(r.Verdict)
		if r.Verdict == result.Fail {
			verdict = "FAIL"
		}
		fmt.Fprintf(w, "  %-12s %s  %s\n", r.Name, verdict, printable.Line(r.Subject+": "+r.Detail))
	}
}
