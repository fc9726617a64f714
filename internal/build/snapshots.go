package build

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// snapshots caches one build tree's objects directory as configure left it, by key.
// The tree's lock guards it.
type snapshots struct{ dir string }

// keptSnapshots lets a user go back and forth between a few configure patches.
const keptSnapshots = 3

func (s snapshots) has(key string) bool {
	_, err := os.Stat(filepath.Join(s.dir, key))
	return err == nil
}

func (s snapshots) restore(key, objects, log string) error {
	snapshot, now := filepath.Join(s.dir, key), time.Now()
	if err := errors.Join(os.RemoveAll(objects), os.Chtimes(snapshot, now, now)); err != nil {
		return err
	}
	return errors.Join(fsutil.Copy(filepath.Join(snapshot, "objects"), objects), fsutil.CopyFile(filepath.Join(snapshot, "configure.log"), log))
}

func (s snapshots) keep(key, objects, log string) error {
	if err := fsutil.Claim(s.dir); err != nil {
		return err
	}
	if err := s.evict(key); err != nil {
		return err
	}
	partial := filepath.Join(s.dir, fsutil.PartialSuffix)
	if err := fsutil.Copy(objects, filepath.Join(partial, "objects")); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	if err := fsutil.CopyFile(log, filepath.Join(partial, "configure.log")); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(s.dir, key))
}

// evict makes room for key. A snapshot loses its name before its files, so half of one is never restored.
func (s snapshots) evict(key string) error {
	partial := filepath.Join(s.dir, fsutil.PartialSuffix)
	entries, err := os.ReadDir(s.dir)
	if err = errors.Join(err, os.RemoveAll(partial)); err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	used := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return used[b.Name()].Compare(used[a.Name()]) })
	for i, entry := range entries {
		if i >= keptSnapshots-1 || entry.Name() == key {
			if err := errors.Join(os.Rename(filepath.Join(s.dir, entry.Name()), partial), os.RemoveAll(partial)); err != nil {
				return err
			}
		}
	}
	return nil
}
