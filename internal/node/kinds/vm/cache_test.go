package vm

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestRunsAtOnceBuildAnEntryOnceAndSeeItWhole(t *testing.T) {
	cache := t.TempDir()
	var builds atomic.Int32
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			dir, err := cached(t.Context(), cache, "part", nil, func(dir string) error {
				builds.Add(1)
				return os.Mkdir(filepath.Join(dir, "last"), 0o755)
			})
			if err != nil || !fsutil.Exists(filepath.Join(dir, "last")) {
				t.Errorf("%s is not whole: %v", dir, err)
			}
		})
	}
	runs.Wait()
	if builds.Load() != 1 {
		t.Errorf("built %d times", builds.Load())
	}
}

func TestAFailedOrKilledBuildLeavesNoEntry(t *testing.T) {
	cache, full := t.TempDir(), errors.New("disk full")
	var partial string
	_, err := cached(t.Context(), cache, "part", nil, func(dir string) error { partial = dir; return full })
	if !errors.Is(err, full) {
		t.Fatal(err)
	}
	write(t, filepath.Join(partial, "left by a kill"), "")
	dir, err := cached(t.Context(), cache, "part", nil, func(dir string) error { return os.Mkdir(filepath.Join(dir, "new"), 0o755) })
	must(t, err)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != "new" {
		t.Errorf("the entry holds %v", entries)
	}
}

func TestOnlyAbandonedWorkspacesAreSwept(t *testing.T) {
	cache := t.TempDir()
	open := func() *workspace {
		work, err := newWorkspace(t.Context(), cache)
		must(t, err)
		t.Cleanup(func() { must(t, work.remove()) })
		return work
	}
	live, abandoned := open(), open()
	abandoned.lock.Release()
	open()
	if !fsutil.Exists(live.dir) || fsutil.Exists(abandoned.dir) {
		t.Errorf("live is there: %v, abandoned is there: %v", fsutil.Exists(live.dir), fsutil.Exists(abandoned.dir))
	}
}
