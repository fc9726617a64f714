package build

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/result"
)

func TestOnlyMissingLinksAreLent(t *testing.T) {
	home, dir := t.TempDir(), filepath.Join(t.TempDir(), "links")
	for name, text := range map[string]string{
		"pkgconfig/libfab.pc": "Libs.private: -L/x -lbare -lwhole -labsent -lstatic\n",
		"libbare.so.2":        "", "libwhole.so": "", "libwhole.so.1": "", "libstatic.a": "", "libstatic.so.0": "",
	} {
		if err := fsutil.WriteFile(filepath.Join(home, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	added, err := addMissingLinks([]result.Library{{File: filepath.Join(home, "libfab.so.1.2")}}, dir)
	links, _ := filepath.Glob(filepath.Join(dir, "*"))
	if target, _ := os.Readlink(filepath.Join(dir, "libbare.so")); !added || err != nil || len(links) != 1 || target != filepath.Join(home, "libbare.so.2") {
		t.Errorf("added %q, to %q: %v", links, target, err)
	}
}
