package sanitizer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// faults is testdata/faults.c, compiled as a file of one of our build trees is.
type faults struct {
	t               *testing.T
	program, source string
}

func compileFaults(t *testing.T, flags ...string) faults {
	t.Helper()
	gcc, tree := testenv.Need(t, "gcc"), filepath.Join(t.TempDir(), "x86_64.mpi-1.0-0123abcd.456def")
	source, err := os.ReadFile("testdata/faults.c")
	check(t, err)
	check(t, os.MkdirAll(filepath.Join(tree, "src/lib"), 0o777))
	check(t, os.MkdirAll(filepath.Join(tree, "objects/lib"), 0o777))
	check(t, os.WriteFile(filepath.Join(tree, "src/lib/faults.c"), source, 0o666))
	cmd := exec.Command(gcc, append(flags, "-w", "-fsanitize=address,undefined", "-fsanitize-recover=address", "-o", "faults", "../../src/lib/faults.c")...)
	cmd.Dir = filepath.Join(tree, "objects/lib")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return faults{t, filepath.Join(cmd.Dir, "faults"), string(source)}
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func (f faults) output(fault string, env ...string) []string {
	cmd := exec.Command(f.program, fault)
	cmd.Env = append([]string{"ASAN_OPTIONS=detect_leaks=0", "UBSAN_OPTIONS=print_stacktrace=1"}, env...)
	out, _ := cmd.CombinedOutput() // most faults end it
	return strings.Split(string(out), "\n")
}

func (f faults) site(fault string) Place {
	before, _, _ := strings.Cut(f.source, "void "+fault+"(")
	return Place{Function: fault, File: "lib/faults.c", Line: strings.Count(before, "\n") + 1}
}

func parse(lines []string) []Report {
	var p Parser
	for i, line := range lines {
		if p.Wants([]byte(line)) {
			p.Line(i+1, []byte(line))
		}
	}
	return p.Reports()
}

var faultKinds = map[string]recipe.ReportKind{
	"misaligned": recipe.Misaligned, "overflow": recipe.Overflow, "negation": recipe.Overflow, "shift": recipe.Shift,
	"signed_shift": recipe.SignedShift, "division": recipe.DivisionByZero, "invalid_value": recipe.InvalidValue,
	"null_pointer": recipe.NullPointer, "null_argument": recipe.NullArgument, "pointer_arithmetic": recipe.PointerArithmetic,
	"array_index": recipe.OutOfBounds, "variable_length": recipe.OtherUndefined, "past_heap": recipe.OutOfBounds,
	"past_stack": recipe.OutOfBounds, "after_free": recipe.UseAfterFree, "freed_twice": recipe.BadFree, "overlap": recipe.Overlap, "wild": recipe.Crash,
}

func TestEachFaultIsNamedAtItsLine(t *testing.T) {
	f := compileFaults(t, "-g1")
	for fault, kind := range faultKinds {
		output := f.output(fault)
		got := parse(output)
		if len(got) == 0 || got[0].Kind != kind || got[0].Site != f.site(fault) || got[0].Count != 1 || len(got[0].Callers) != 1 || got[0].Callers[0].Function != "main" {
			t.Errorf("%s: got %+v; want %s at %v, called from main, in\n%s", fault, got, kind, f.site(fault), strings.Join(output, "\n"))
		}
	}
}

func TestWithoutSymbolsUBSanStillGivesTheLineAndASanAnOffset(t *testing.T) {
	f := compileFaults(t, "-s")
	if got := parse(f.output("misaligned", "UBSAN_OPTIONS=")); len(got) != 1 || got[0].Site.where() != f.site("misaligned").where() {
		t.Errorf("got %+v", got)
	}
	if got := parse(f.output("overlap")); len(got) != 1 || !strings.HasPrefix(got[0].Site.Offset, "faults+0x") {
		t.Errorf("got %+v", got)
	}
}

func TestARuntimeThatCannotStartIsFatal(t *testing.T) {
	got := parse(compileFaults(t).output("none", "LD_PRELOAD=libm.so.6"))
	if len(got) != 1 || got[0].Kind != recipe.CannotRun || got[0].Finding("log", nil).Severity != finding.Fatal {
		t.Errorf("got %+v", got)
	}
}

func TestALogThatHoldsOnlyTheEndOfAReport(t *testing.T) {
	f := compileFaults(t, "-g1")
	if got := parse(f.output("after_free")[6:]); len(got) != 1 || got[0].Kind != recipe.UseAfterFree || got[0].Site != f.site("after_free") {
		t.Errorf("got %+v", got)
	}
}

// Labelled lines must give every site, however they mix. Without labels, UBSan's still do.
func TestRanksThatWriteAtOnce(t *testing.T) {
	f := compileFaults(t, "-g1")
	ubsan := []string{"misaligned", "overflow", "shift", "null_argument"}
	all := slices.Concat(ubsan, []string{"past_heap", "after_free", "overlap", "freed_twice"})
	outputs := map[string][]string{}
	for _, fault := range all {
		outputs[fault] = f.output(fault)
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		label, pool := []string{"[%d] ", "%d: ", "[1,%d]<stderr>:", ""}[seed%4], all
		if label == "" {
			pool = ubsan
		}
		want, ranks := map[Place]int{}, make([][]string, 2+random.IntN(6))
		for rank := range ranks {
			fault := pool[random.IntN(len(pool))]
			want[f.site(fault)]++
			for _, line := range outputs[fault] {
				ranks[rank] = append(ranks[rank], strings.ReplaceAll(label, "%d", fmt.Sprint(rank))+line)
			}
		}
		var log []string
		for len(ranks) > 0 {
			rank := random.IntN(len(ranks))
			log, ranks[rank] = append(log, ranks[rank][0]), ranks[rank][1:]
			ranks = slices.DeleteFunc(ranks, func(lines []string) bool { return len(lines) == 0 })
		}
		got := parse(log)
		wrong := func(r Report) bool { return want[r.Site] != r.Count || r.Kind != faultKinds[r.Site.Function] }
		if len(got) != len(want) || slices.ContainsFunc(got, wrong) {
			t.Fatalf("seed %d: got %+v; want %v, in\n%s", seed, got, want, strings.Join(log, "\n"))
		}
	}
}

func TestOtherProgramsErrorsAreNoReports(t *testing.T) {
	if got := parse([]string{
		"panic: runtime error: index out of range [3] with length 3", "Fortran runtime error: End of file",
		"#0 0x00007f1 in main () at a.c:3", "==12== Invalid read of size 4", "checking for AddressSanitizer... no",
	}); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAKnownReportCoversOnlyItsKindAndPlace(t *testing.T) {
	known := []recipe.KnownReport{
		{Kind: recipe.Misaligned, Files: []string{"lib/a*.c"}, Functions: []string{"pack_*"}},
		{Kind: recipe.Overflow, Files: []string{"lib/hash.c"}, Harmless: true},
	}
	for _, c := range []struct {
		kind           recipe.ReportKind
		file, function string
		want           finding.Severity
	}{
		{recipe.Misaligned, "lib/ab.c", "pack_int", finding.Known},
		{recipe.Misaligned, "/home/u/mpi/lib/ab.c", "pack_int", finding.Known},
		{recipe.Misaligned, "mylib/ab.c", "pack_int", finding.Fatal},
		{recipe.Misaligned, "lib/ab.c", "send", finding.Fatal},
		{recipe.OutOfBounds, "lib/ab.c", "pack_int", finding.Fatal},
		{recipe.Overflow, "lib/hash.c", "", finding.Harmless},
		{recipe.Overflow, "", "", finding.Fatal},
	} {
		if got := (Report{Kind: c.kind, Site: Place{File: c.file, Function: c.function}}).Finding("log", known); got.Severity != c.want {
			t.Errorf("%+v: got %s", c, got.Severity)
		}
	}
}

func TestEveryKindHasAMeaning(t *testing.T) {
	for _, kind := range recipe.ReportKinds {
		if m := meanings[kind]; m.severity == "" || m.cause == "" || m.cure == "" {
			t.Errorf("%s has %+v", kind, m)
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add("a.c:3:4: runtime error: division by zero\n    #0 0x12 in f a.c:3\n    #1 0x13 (/lib/libx.so+0x1)\n")
	f.Add("==1==ERROR: AddressSanitizer: SEGV on unknown address 0x0 (pc 0x1)\n #0 0x1 in g b.c:9:1\nSUMMARY: AddressSanitizer: SEGV b.c:9 in g\n")
	f.Fuzz(func(t *testing.T, log string) {
		lines, total := strings.Split(log, "\n"), 0
		for _, r := range parse(lines) {
			found := r.Finding("log", nil)
			if total += r.Count; r.Line < 1 || r.Line > len(lines) || total > len(lines) || found.Severity == "" || strings.ContainsAny(found.Evidence+found.Cause, "\x1b\n") {
				t.Fatalf("%+v", r)
			}
		}
	})
}
