package sanitizer

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// wording is how a runtime words a kind of report. The first that matches counts, and the last matches all.
type wording struct {
	kind    recipe.ReportKind
	phrases []string
}

var ubsanKinds = []wording{
	{recipe.Misaligned, []string{"misaligned address", "byte alignment"}},
	{recipe.Shift, []string{"shift exponent"}},
	{recipe.SignedShift, []string{"left shift of"}},
	{recipe.DivisionByZero, []string{"division by zero"}},
	{recipe.Overflow, []string{"integer overflow", "cannot be represented in type", "outside the range of representable values"}},
	{recipe.OutOfBounds, []string{"out of bounds for type", "with insufficient space"}},
	{recipe.NullArgument, []string{"null pointer passed as argument", "null pointer returned from"}},
	{recipe.PointerArithmetic, []string{"offset to null pointer", "applying non-zero offset", "pointer index expression", "of unsigned offset"}},
	{recipe.NullPointer, []string{"null pointer"}},
	{recipe.InvalidValue, []string{"not a valid value for type"}},
	{recipe.OtherUndefined, []string{""}},
}

var asanKinds = []wording{
	{recipe.UseAfterFree, []string{"-use-after-"}},
	{recipe.OutOfBounds, []string{"-buffer-overflow", "-buffer-underflow", "container-overflow", "negative-size-param"}},
	{recipe.BadFree, []string{"double-free", "bad-free", "attempting free", "alloc-dealloc-mismatch"}},
	{recipe.Overlap, []string{"-param-overlap"}},
	{recipe.Crash, []string{"SEGV", "BUS", "FPE", "ILL", "ABRT", "stack-overflow"}},
	{recipe.Leak, []string{"memory leaks"}},
	{recipe.OtherMemoryError, []string{""}},
}

func kindOf(message string, wordings []wording) recipe.ReportKind {
	return wordings[slices.IndexFunc(wordings, func(w wording) bool {
		return slices.ContainsFunc(w.phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	})].kind
}

// meaning is what a kind of report means for a port. It is fatal unless every machine and compiler does the same with it.
type meaning struct {
	severity    finding.Severity
	cause, cure string
}

var meanings = map[recipe.ReportKind]meaning{
	recipe.Misaligned: {finding.Fatal, "A pointer lacks the alignment of its type. x86 and emulators forgive that; other processors, vector code and atomic instructions trap.",
		"Copy the bytes with memcpy, or align the storage."},
	recipe.Overflow: {finding.Fatal, "A result does not fit its signed type, so it depends on the compiler and on the type's width.",
		"Compute in a wider or an unsigned type."},
	recipe.Shift: {finding.Fatal, "A shift's count is negative or as large as the type is wide, and processors differ in what that gives.",
		"Shift a wider type, or test the count."},
	recipe.SignedShift: {finding.Harmless, "A left shift reaches the sign bit. GCC and Clang give the same bits on every machine.",
		"Shift an unsigned value."},
	recipe.DivisionByZero: {finding.Fatal, "An integer is divided by zero. x86 traps, while Arm, POWER and RISC-V go on with a wrong value.",
		"Test the divisor."},
	recipe.InvalidValue: {finding.Fatal, "A bool or an enum holds a value outside its type, most often as it was never set.",
		"Set it before it is read."},
	recipe.NullPointer: {finding.Fatal, "A null pointer is dereferenced.", "Test the pointer."},
	recipe.NullArgument: {finding.Harmless, "A null pointer goes where none is declared to, most often to memcpy with a length of 0.",
		"Leave the call out where the length is 0."},
	recipe.PointerArithmetic: {finding.Harmless, "Arithmetic on a pointer starts from null or wraps around, as it does with MPI_BOTTOM and absolute addresses.",
		"Compute the address as a uintptr_t."},
	recipe.OtherUndefined:   {finding.Fatal, "C leaves the behaviour undefined.", "Change the code that the report names."},
	recipe.OutOfBounds:      {finding.Fatal, "Memory outside an object is read or written.", "Check the size that was allocated against the size that is used."},
	recipe.UseAfterFree:     {finding.Fatal, "Memory is used after it was freed or left its scope.", "The log shows where it was freed; keep it until its last use."},
	recipe.BadFree:          {finding.Fatal, "Memory is freed twice, or was never allocated so.", "Free it once, as it was allocated."},
	recipe.Overlap:          {finding.Fatal, "A copy's source and destination overlap, and C libraries differ in which way they copy.", "Use memmove."},
	recipe.OtherMemoryError: {finding.Fatal, "ASan saw a memory error.", "Change the code that the report names."},
	recipe.Crash:            {finding.Fatal, "The process got a fatal signal.", "Read the whole backtrace in the log."},
	recipe.Leak:             {finding.Harmless, "Memory was not freed by the end, which ASan makes a failing exit status.", "Set " + recipe.NoLeakCheck + "."},
	recipe.CannotRun: {finding.Fatal, "ASan's runtime cannot work in this process. It must be linked into the program, and needs much address space and, to find leaks, ptrace.",
		"Link with the install's wrapper, lift ulimit -v and set " + recipe.NoLeakCheck + "; or build with --with sanitize=undefined."},
}
