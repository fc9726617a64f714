// Package srctree keeps an unpacked source tree patched, touching only the
// files whose contents change, so that make rebuilds no more than it must.
package srctree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/folder"
)

// Tree is the source part of a build tree.
type Tree struct {
	// Dir holds the patched source.
	Dir string
	// originals holds the unpatched form of each file in journal.Saved.
	originals   string
	journalPath string
	journal     journal
}

// journal is written before the change that it describes, so a kill loses no original.
type journal struct {
	Schema int `json:"schema"`
	// Key identifies what was unpacked and how it was prepared.
	Key string `json:"key"`
	// Saved has each path that a patch has ever touched, and whether the tarball had it.
	Saved map[string]bool `json:"saved"`
	// Sealed is when the last build let go of the tree. It is zero during one.
	Sealed time.Time `json:"sealed,omitzero"`
}

const schema = 1

// Open finds the source tree under root. One that is missing or of another schema holds nothing.
func Open(root string) *Tree {
	t := &Tree{Dir: filepath.Join(root, "src"), originals: filepath.Join(root, "originals"), journalPath: filepath.Join(root, "source.json")}
	if j, err := folder.ReadJSON[journal](t.journalPath); err == nil && j.Schema == schema && exists(t.Dir) {
		t.journal = j
	}
	return t
}

// Holds reports whether the tree was wholly filled under key.
func (t *Tree) Holds(key string) bool { return t.journal.Key == key }

// Fill empties the tree and has unpack fill Dir.
func (t *Tree) Fill(key string, unpack func() error) error {
	for _, path := range []string{t.journalPath, t.originals, t.Dir} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	t.journal = journal{}
	if err := unpack(); err != nil {
		return err
	}
	t.journal = journal{Schema: schema, Key: key, Saved: map[string]bool{}}
	return t.save()
}

// Unseal begins a build. It refuses a tree that somebody has edited since the
// last: to build it would belie the manifest, and to replace it would lose their work.
func (t *Tree) Unseal() error {
	if t.journal.Sealed.IsZero() {
		return nil
	}
	edited, err := t.ChangedSince(t.journal.Sealed)
	if err != nil {
		return err
	}
	if edited != "" {
		return fmt.Errorf("%s was edited in the build tree; put the edit into a patch, then build with --clean, which discards it", filepath.Join(t.Dir, edited))
	}
	t.journal.Sealed = time.Time{}
	return t.save()
}

// Seal ends a build.
func (t *Tree) Seal() (err error) {
	if t.journal.Key == "" {
		return nil
	}
	if t.journal.Sealed, err = t.Now(); err != nil {
		return err
	}
	return t.save()
}

// Now is the time by the clock of the tree's file system, which on NFS is not ours.
func (t *Tree) Now() (time.Time, error) {
	if err := t.save(); err != nil {
		return time.Time{}, err
	}
	info, err := os.Stat(t.journalPath)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// ChangedSince returns a file that was written after a time, or "".
func (t *Tree) ChangedSince(since time.Time) (changed string, err error) {
	now, err := t.Now()
	if err != nil {
		return "", err
	}
	err = folder.Walk(t.Dir, func(rel string, entry fs.DirEntry) error {
		info, err := entry.Info()
		// A time in the future came out of the tarball.
		if err == nil && info.Mode().IsRegular() && info.ModTime().After(since) && !info.ModTime().After(now) {
			changed = rel
			return fs.SkipAll
		}
		return err
	})
	return changed, err
}

func (t *Tree) save() error { return folder.WriteJSON(t.journalPath, t.journal) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
