package removal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// assemble gives the file of the instructions' machine code.
func assemble(t *testing.T, code string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(file+".s", []byte(code+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{testenv.Need(t, "aarch64-linux-gnu-as"), "-o", file + ".o", file + ".s"},
		{testenv.Need(t, "aarch64-linux-gnu-objcopy"), "-O", "binary", file + ".o", file},
	} {
		if err := (process.Command{Args: args}).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return file
}

func TestABarrierIsTakenOutAndPutBack(t *testing.T) {
	const ordered = "dmb ish; dmb ishld; isb; ldar x1, [x2]; ldarb w3, [sp]; stlr w4, [x5]; ldaxr x6, [x7]; stlxr w8, x9, [x10]; add x0, x0, 1"
	const plain = "nop; nop; nop; ldr x1, [x2]; ldrb w3, [sp]; str w4, [x5]; ldxr x6, [x7]; stxr w8, x9, [x10]; add x0, x0, 1"
	file := assemble(t, ordered)
	expect := func(code string) {
		t.Helper()
		got, _ := os.ReadFile(file)
		if want, err := os.ReadFile(assemble(t, code)); err != nil || string(got) != string(want) {
			t.Errorf("got % x, want % x, which is %s (%v)", got, want, code, err)
		}
	}
	restore, err := takeOut(file, []uint64{0, 4, 8, 12, 16, 20, 24, 28})
	if err != nil {
		t.Fatal(err)
	}
	expect(plain)
	if err := restore(); err != nil {
		t.Fatal(err)
	}
	expect(ordered)
	if _, err := takeOut(file, []uint64{32}); err == nil {
		t.Error("an addition was taken for a barrier")
	}
}

func TestEachReviewedBarrierHasOneReason(t *testing.T) {
	known, err := loadReview()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, r := range known.Reasons {
		if (r.Redundant == "") == (r.Outside == "") {
			t.Errorf("%v needs either redundant or outside", r.Barriers)
		}
		for _, name := range r.Barriers {
			if seen[name] {
				t.Errorf("%s is listed twice", name)
			}
			seen[name] = true
		}
	}
}
