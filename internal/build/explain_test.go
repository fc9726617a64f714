package build

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/mpiport/mpiport/internal/result"
)

func TestOnlyAKillOrAFullDiskAbortsAStep(t *testing.T) {
	t.Parallel()
	const compile = "gcc -c ../src/a.c"
	for name, c := range map[string]struct {
		command, text string
		aborted       bool
	}{
		"quoted string":     {compile, `char *why = "Killed, Terminated or Interrupt" oops;`, false},
		"quoted name":       {compile, "int state = Killed;", false},
		"quoted disk error": {compile, `char *why = "write: No space left on device" oops;`, false},
		"no line numbers":   {compile + " -fno-diagnostics-show-line-numbers", "int state =\nKilled\n;", false},
		"error directive":   {compile, "#error File too large", false},
		"command line":      {"gcc -DMODE=Interrupt -c Terminated.c", "", false},
		"killed recipe":     {"kill -s KILL $$$$", "", true},
		"terminated recipe": {"kill -s TERM $$$$", "", true},
		"killed in bash":    {`bash -c 'sh -c "kill -s KILL \$$\$$"; exit 1'`, "", true},
		"killed in sh":      {`sh -c 'kill -s KILL $$$$'; exit 1`, "", true},
		"killed compiler":   {compile + ` -wrapper 'sh,-c,kill -s KILL $$$$'`, "", true},
		"killed linker":     {"cat ../src/a.c; exit 1", "collect2: fatal error: ld terminated with signal 9 [Killed]", true},
		"killed clang":      {"cat ../src/a.c; exit 1", "clang: error: unable to execute command: Killed", true},
		"full disk":         {"cat ../src/a.c >/dev/full", "text", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := project("", "all:\n\t"+c.command)
			files["a.c"] = &fstest.MapFile{Data: []byte(c.text + "\n")}
			f := newFixture(t, files, 1)
			err := f.try(t.Context(), &f.builder, f.slot)
			if step, failed := errors.AsType[*result.StepError](err); !failed || step.Aborted != c.aborted {
				t.Errorf("want aborted = %v, for %v", c.aborted, err)
			}
		})
	}
}
