package srctree

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Key identifies what the tree was filled with.
func (t *Tree) Key() string { return t.journal.Key }

// Follow makes the next Edits start from another revision of the source, in dir, which must last until then.
// It declines unless the two differ only within C files, which is as much as make is sure to notice.
func (t *Tree) Follow(dir string, contents Contents) (followed bool, err error) {
	if t.journal.Key == "" || t.Generated() != contents.Generated {
		return false, nil
	}
	var names []string
	err = fsutil.Walk(dir, func(rel string, _ fs.DirEntry) error {
		names = append(names, rel)
		return nil
	})
	if err != nil {
		return false, err
	}
	if unpacked, err := os.ReadFile(t.listPath); err != nil || string(unpacked) != strings.Join(names, "\n")+"\n" {
		return false, nil //nolint:nilerr // the tree is filled again
	}
	revised := Edits{}
	for _, name := range names {
		if slices.Contains(strings.Split(name, "/"), "autom4te.cache") { // it differs from run to run, and no build reads it
			continue
		}
		theirLink, _ := os.Readlink(filepath.Join(dir, name))
		if ourLink, _ := os.Readlink(filepath.Join(t.Dir, name)); ourLink != theirLink {
			return false, nil
		} else if ourLink != "" {
			continue
		}
		next, err := ReadChange(filepath.Join(dir, name))
		if err != nil {
			return false, err
		}
		current, err := t.Original(name)
		switch {
		case err != nil || current.Deleted || current.Mode&0o100 != next.Mode&0o100:
			return false, err
		case bytes.Equal(current.Content, next.Content):
		case isCode(name):
			revised[name] = next
		default:
			return false, nil
		}
	}
	t.Revise(dir, revised)
	return true, nil
}

// Revise is Follow for a caller that knows in which files dir differs from what the tree was filled with.
func (t *Tree) Revise(dir string, changes Edits) { t.revision, t.revised = dir, changes }
