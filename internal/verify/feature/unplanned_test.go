package feature

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestOnlyAnOutsideLibraryThatNoRuleNamesIsUnplanned(t *testing.T) {
	prefix, outside := t.TempDir(), t.TempDir()
	library := func(dir, name string, needs ...string) string {
		file := filepath.Join(dir, name)
		args := append([]string{"-shared", "-o", file, "-Wl,--no-as-needed,-soname," + name, "-lm"}, needs...)
		if out, err := exec.Command(testenv.Need(t, "gcc"), append(args, "-x", "c", os.DevNull)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return file
	}
	library(prefix, "libmpi.so", library(prefix, "libown.so.1"), library(outside, "libasked.so.2"), library(outside, "libfound.so.3"))

	found := Unplanned(prefix, []recipe.MayLink{{Libraries: []string{"libasked.so*"}}}, condition.Context{})
	if len(found) != 1 || found[0].Evidence != "libmpi.so depends on libfound.so.3" {
		t.Errorf("got %+v", found)
	}
	if found := Unplanned(prefix, nil, condition.Context{}); found != nil {
		t.Errorf("a recipe without rules was checked: %+v", found)
	}
}
