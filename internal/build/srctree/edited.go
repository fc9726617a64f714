package srctree

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// CheckUnedited refuses a tree that somebody has edited by hand: to build it
// would contradict the manifest, and to replace it would lose their work.
func (t *Tree) CheckUnedited() error {
	if t.journal.Synced.IsZero() {
		return nil
	}
	written, err := t.writtenSince(t.journal.Synced)
	if err != nil || len(written) == 0 {
		return err
	}
	unpacked, err := os.ReadFile(t.listPath)
	if err != nil {
		return err
	}
	// A build may add files of its own, and editors leave some.
	names := strings.Split(string(unpacked), "\n")
	for _, name := range written {
		if _, patched := t.journal.Saved[name]; patched || slices.Contains(names, name) {
			return fmt.Errorf("%s was edited in the build tree; put the edit into a patch, then build with --clean, which discards it", filepath.Join(t.Dir, name))
		}
	}
	return nil
}

// Written reports whether anything has been written to the tree since Sync.
func (t *Tree) Written() (bool, error) {
	written, err := t.writtenSince(t.journal.Synced)
	return len(written) > 0, err
}

func (t *Tree) writtenSince(since time.Time) (written []string, err error) {
	// A time beyond this came out of the tarball.
	latest := time.Now().Add(10 * time.Minute)
	err = fsutil.Walk(t.Dir, func(rel string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.ModTime().After(since) && info.ModTime().Before(latest) {
			written = append(written, rel)
		}
		return err
	})
	return written, err
}

// stamp notes that the tree is now as it should be, by the clock of its file system, which on NFS is not ours.
func (t *Tree) stamp() error {
	if err := t.save(); err != nil {
		return err
	}
	info, err := os.Stat(t.journalPath)
	if err != nil {
		return err
	}
	t.journal.Synced = info.ModTime()
	return t.save()
}

func (t *Tree) listUnpacked() error {
	var list strings.Builder
	err := fsutil.Walk(t.Dir, func(rel string, _ fs.DirEntry) error {
		list.WriteString(rel + "\n")
		return nil
	})
	if err != nil {
		return err
	}
	return fsutil.WriteFile(t.listPath, []byte(list.String()), 0o666)
}
