package srctree

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Edits is the final state of each file that differs from the tarball's.
type Edits map[string]patch.Change

// Edits applies patches in memory to the tarball's files, and takes the
// configure scripts out of the skipped directories. It writes nothing. patches is given the files that they will meet.
func (t *Tree) Edits(patches func(base fs.FS) []*patch.Patch, skipped []string) (Edits, error) {
	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	base := unpatched{t, root.FS()}
	changes, err := patch.Apply(base, patches(base))
	if err != nil {
		return nil, err
	}
	edits := Edits{}
	maps.Copy(edits, t.revised)
	maps.Copy(edits, changes)
	for _, dir := range skipped {
		if _, err := fs.Stat(base, path.Join(dir, "configure")); err == nil {
			edits[path.Join(dir, "configure")] = patch.Change{Deleted: true}
		}
	}
	return edits, nil
}

// unpatched is the tree as it was unpacked, or the revision that it follows.
type unpatched struct {
	tree    *Tree
	current fs.FS
}

func (u unpatched) pick(name string) fs.FS {
	if _, revised := u.tree.revised[name]; revised {
		return os.DirFS(u.tree.revision)
	}
	if _, saved := u.tree.journal.Saved[name]; saved {
		return os.DirFS(u.tree.originals)
	}
	return u.current
}

func (u unpatched) Open(name string) (fs.File, error)      { return u.pick(name).Open(name) }
func (u unpatched) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(u.pick(name), name) }
func (u unpatched) ReadLink(name string) (string, error)   { return fs.ReadLink(u.pick(name), name) }

// Sync makes the tree the tarball's with edits, and returns the files that it had to touch.
func (t *Tree) Sync(edits Edits) (touched []string, err error) {
	for name := range edits {
		if err := t.saveOriginal(name); err != nil {
			return nil, err
		}
	}
	t.journal.Synced = time.Time{}
	if err := t.save(); err != nil {
		return nil, err
	}
	wanted := maps.Clone(edits)
	for name := range t.journal.Saved {
		if _, edited := edits[name]; !edited {
			if wanted[name], err = t.Original(name); err != nil {
				return nil, err
			}
		}
	}
	if touched, err = wanted.Write(t.Dir); err != nil {
		return nil, err
	}
	return touched, t.stamp()
}

// Write makes the files in dir what the edits say, and returns those that it had to touch.
func (e Edits) Write(dir string) (touched []string, err error) {
	// Deletions go first, as a file may take the place of a directory.
	for _, deleted := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(e)) {
			if e[name].Deleted != deleted {
				continue
			}
			wrote, err := write(dir, name, e[name])
			if err != nil {
				return nil, err
			}
			if wrote {
				touched = append(touched, name)
			}
		}
	}
	return touched, nil
}

// Original is a file as the tarball has it.
func (t *Tree) Original(name string) (patch.Change, error) {
	if _, saved := t.journal.Saved[name]; saved {
		return ReadChange(filepath.Join(t.originals, name))
	}
	return ReadChange(filepath.Join(t.Dir, name))
}

func (t *Tree) saveOriginal(name string) error {
	if _, saved := t.journal.Saved[name]; saved {
		return nil
	}
	original, err := t.Original(name)
	if err == nil && !original.Deleted {
		err = fsutil.WriteFile(filepath.Join(t.originals, name), original.Content, original.Mode)
	}
	if err == nil {
		t.journal.Saved[name] = !original.Deleted
	}
	return err
}

func write(root, name string, want patch.Change) (wrote bool, err error) {
	file := filepath.Join(root, name)
	have, err := ReadChange(file)
	switch {
	case err != nil:
		return false, err
	case want.Deleted && have.Deleted:
		return false, nil
	case want.Deleted:
		err := os.Remove(file)
		for dir := path.Dir(name); dir != "." && os.Remove(filepath.Join(root, dir)) == nil; {
			dir = path.Dir(dir) // it was left empty
		}
		return true, err
	case !have.Deleted && bytes.Equal(have.Content, want.Content) && have.Mode&0o100 == want.Mode&0o100:
		return false, nil
	}
	if err := fsutil.WriteFile(file, want.Content, want.Mode); err != nil {
		return false, err
	}
	if recipe.IsAutotoolsInput(name) {
		// Kept old, or make would call for the very automake that made the tarball.
		return true, os.Chtimes(file, time.Time{}, time.Unix(1, 0))
	}
	return true, nil
}

// ReadChange is a file as it stands. A directory counts as none.
func ReadChange(file string) (patch.Change, error) {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || (err == nil && info.IsDir()) {
		return patch.Change{Deleted: true}, nil
	}
	if err != nil {
		return patch.Change{}, err
	}
	content, err := os.ReadFile(file)
	return patch.Change{Content: content, Mode: info.Mode().Perm()}, err
}
