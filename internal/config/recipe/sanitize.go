package recipe

import (
	"path"
	"slices"
	"strings"
)

// SanitizeOption is the option, in any recipe, whose value is the compiler's list for -fsanitize.
const SanitizeOption = "sanitize"

// The sanitizers, as -fsanitize names them.
const (
	ASan  = "address"
	UBSan = "undefined"
)

// NoLeakCheck keeps a program with ASan from failing at its exit, for a leak or because it may not trace itself.
const NoLeakCheck = "LSAN_OPTIONS=detect_leaks=0"

// Sanitizers lists those of a build with these options.
func Sanitizers(options map[string]string) []string {
	return strings.FieldsFunc(options[SanitizeOption], func(r rune) bool { return r == ',' })
}

// ReportKind is what a sanitizer saw. A finding's id is "sanitizer-" and the kind.
type ReportKind string

// The kinds of report.
const (
	Misaligned        ReportKind = "misaligned"
	Overflow          ReportKind = "overflow"
	Shift             ReportKind = "shift"
	SignedShift       ReportKind = "signed-shift"
	DivisionByZero    ReportKind = "division-by-zero"
	InvalidValue      ReportKind = "invalid-value"
	NullPointer       ReportKind = "null-pointer"
	NullArgument      ReportKind = "null-argument"
	PointerArithmetic ReportKind = "pointer-arithmetic"
	OtherUndefined    ReportKind = "undefined"
	OutOfBounds       ReportKind = "out-of-bounds"
	UseAfterFree      ReportKind = "use-after-free"
	BadFree           ReportKind = "bad-free"
	Overlap           ReportKind = "overlap"
	OtherMemoryError  ReportKind = "memory-error"
	Crash             ReportKind = "crash"
	Leak              ReportKind = "leak"
	CannotRun         ReportKind = "cannot-run"
)

// ReportKinds lists them all.
var ReportKinds = []ReportKind{
	Misaligned, Overflow, Shift, SignedShift, DivisionByZero, InvalidValue, NullPointer, NullArgument, PointerArithmetic, OtherUndefined,
	OutOfBounds, UseAfterFree, BadFree, Overlap, OtherMemoryError, Crash, Leak, CannotRun,
}

// KnownReport is a sanitizer's report that was reviewed. It is shown, and fails nothing.
type KnownReport struct {
	Rule
	Kind ReportKind `toml:"kind"`
	// Files and Functions hold globs of where it is. A file is relative to the source, and no functions means any.
	Files     []string `toml:"files"`
	Functions []string `toml:"functions"`
	// Harmless says that it is no bug on any machine.
	Harmless bool `toml:"harmless"`
}

// Covers reports whether the entry is for that kind of report at that place. Another's build may have any directory before the file.
func (k KnownReport) Covers(kind ReportKind, file, function string) bool {
	if kind != k.Kind || !matchesAny(k.Functions, function) {
		return false
	}
	for more := true; more; _, file, more = strings.Cut(file, "/") {
		if matchesAny(k.Files, file) {
			return true
		}
	}
	return false
}

func (k KnownReport) validate(options []string) error {
	if len(k.Files) == 0 {
		return k.Pos.Errorf(`a known report must say where it is; add files = ["src/file.c"], as its finding names it`)
	}
	for _, glob := range slices.Concat(k.Files, k.Functions) {
		if _, err := path.Match(glob, ""); err != nil {
			return k.Pos.Errorf("%q is no glob; close its bracket", glob)
		}
	}
	return firstError(checkChoice(k.Pos.Key("kind"), "kind", k.Kind, ReportKinds...), k.Rule.validate(options))
}
