package faults

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// score measures a script that stands in for mpiport.
func score(t *testing.T, script string, globs ...string) (string, error) {
	t.Helper()
	testenv.Need(t, "mpicc.mpich")
	command := filepath.Join(t.TempDir(), "mpiport")
	script = `#!/bin/sh
mark() { : >"$PLANTED_FAULT_MARKS/$1"; }
pass() { echo '{"cells": [{"verdict": "pass"}]}'; }
fail() { echo '{"cells": [{"verdict": "fail", "tests": [{"name": "some", "verdict": "fail", "failure": "crash"}]}]}'; exit 1; }
` + script
	if err := os.WriteFile(command, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := Score(t.Context(), Options{Command: command, Stack: "mpich", Globs: globs, Out: &out})
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestOnlyAFailureWithTheFaultReachedIsCaught(t *testing.T) {
	out, err := score(t, `mark loaded
case $PLANTED_FAULT in
scan_order) mark reached; fail;;
wtick_zero) mark reached; pass;;
wtick_is_frequency) fail;;
*) pass;;
esac`, "scan_order", "wtick_*", "wtime_slow")
	for _, want := range []string{
		"scan_order caught some (crash)", "wtick_zero missed reached", "wtick_is_frequency missed never reached; failed",
		"wtime_slow missed never reached", "reductions 1 1 100.0%", "environment 0 3 0.0%", "all 1 4 25.0%",
	} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%v: no %q in %s", err, want, out)
		}
	}
}

func TestNothingIsScoredWithoutASoundFirstRun(t *testing.T) {
	for script, want := range map[string]string{"mark loaded; fail": "fail with no fault", "pass": "no rank loaded"} {
		if out, err := score(t, script); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s: %v, and %s", script, err, out)
		}
	}
}
