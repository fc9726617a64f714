package modules

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestBothModuleSystems(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"base/1": "prepend-path PATH /opt/base/bin\nsetenv NOTE {two words; $(id)}",
		"cc/2":   "prereq base\nprepend-path PATH /opt/cc/bin\nprepend-path LD_LIBRARY_PATH /opt/cc/lib",
	} {
		if err := fsutil.WriteFile(filepath.Join(dir, name), []byte("#%Module\n"+text+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, system := range []string{"Environment Modules", "Lmod"} {
		t.Run(system, func(t *testing.T) {
			t.Setenv("LMOD_CMD", "")
			if system != "Lmod" {
				t.Setenv("MODULES_CMD", testenv.Need(t, "modulecmd"))
			} else if prefix := os.Getenv("MPIPORT_TEST_LMOD"); prefix != "" {
				t.Setenv("LMOD_CMD", filepath.Join(prefix, "lmod/lmod/libexec/lmod"))
			} else {
				testenv.Lacks(t, "MPIPORT_TEST_LMOD does not name an install of conda-forge's lmod")
			}
			t.Setenv("HOME", t.TempDir())
			t.Setenv("MODULEPATH", dir)
			// A shell that has some of it already gets the same answer.
			t.Setenv("LOADEDMODULES", "base/1")
			t.Setenv("PATH", "/usr/bin:/opt/base/bin")
			t.Setenv("LD_LIBRARY_PATH", "")
			t.Setenv("NOTE", "")
			got, err := Load(t.Context(), []string{"base", "cc/2"})
			delete(got, "MANPATH")
			if want := (Settings{"PATH": "/opt/cc/bin:/opt/base/bin", "LD_LIBRARY_PATH": "/opt/cc/lib", "NOTE": "two words; $(id)"}); err != nil || !maps.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			if env := got.Over(nil); env.Get("PATH") != "/opt/cc/bin:/opt/base/bin:/usr/bin" || env.Get("LD_LIBRARY_PATH") != "/opt/cc/lib" {
				t.Errorf("PATH is %s, and LD_LIBRARY_PATH is %s", env.Get("PATH"), env.Get("LD_LIBRARY_PATH"))
			}
			if _, err := Load(t.Context(), []string{"base", "absent"}); !usage.Is(err) {
				t.Errorf("an absent module gives %v", err)
			}
		})
	}
}
