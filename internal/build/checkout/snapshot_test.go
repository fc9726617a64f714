package checkout

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// take runs a script in an empty directory, and takes stock of what it leaves there.
func take(t *testing.T, script string) *Snapshot {
	t.Helper()
	testenv.Need(t, "git")
	dir := filepath.Join(t.TempDir(), "src")
	const helpers = `mkdir "$0"; cd "$0"; new() { for file; do mkdir -p "$(dirname "$file")"; echo "$file" >"$file"; done; }; `
	if out, err := exec.Command("sh", "-ec", helpers+script, dir).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	s, err := Take(t.Context(), dir, dir+".json", func(path string) bool { return path == filepath.Join(dir, "home") })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatCountsAsSource(t *testing.T) {
	const ignoring = `git init -q; printf 'configure\nmade.h\n' >.git/info/exclude; `
	for script, want := range map[string]string{
		`new a.c a.c~ a.o .a.c.swp make.log autom4te.cache/x build/config.log build/x.h home/x`: "a.c",
		`new configure config.status x.h.in x.h sub/configure sub/config.log`:                   "configure sub/configure x.h.in",
		ignoring + `new kept.o gone.c new.c made.h; git add kept.o gone.c; rm gone.c`:           "kept.o new.c",
		ignoring + `new configure made.h`:                                                       "configure made.h",
		ignoring + `new configure made.h config.status a.c`:                                     "a.c",
		`new sub/a.c sub/made.h made.h; cd sub; ` + ignoring:                                    "made.h sub/a.c",
		`new ../out/a.c; ln -s ../out out; ln -s .. up; ln -s ../out ../out/loop; ln -s /no no`: "out/a.c",
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(take(t, script).Files)), " "); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestNoWriteToTheCopyGetsOutOfIt(t *testing.T) {
	s := take(t, `new a.c ../outside; ln -s "$PWD/a.c" absolute; ln -s ../src/a.c around; ln -s ../outside outside`)
	copied := t.TempDir()
	if err := s.Export(t.Context(), copied); err != nil {
		t.Fatal(err)
	}
	for name := range s.Files {
		if err := os.WriteFile(filepath.Join(copied, name), []byte("written"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if changes, err := s.Since(nil); err != nil || len(s.Files) != 4 || string(changes["a.c"].Content) != "a.c\n" {
		t.Errorf("%v of %v: %v", changes, s.Files, err)
	}
}

func TestAnEditSinceIsRefused(t *testing.T) {
	s := take(t, `new a.c`)
	if err := os.WriteFile(filepath.Join(s.Dir, "a.c"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := s.Export(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got %v", err)
	}
}
