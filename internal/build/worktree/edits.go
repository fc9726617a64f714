package worktree

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// Edits is how a tree differs from its source and patches.
type Edits struct {
	Files map[string]patch.Edit
	// Ignored lists the new files that editors and builds leave.
	Ignored []string
	// Unpatchable lists the edits that no patch can hold: binary files and links.
	Unpatchable []string
}

// Unsaved lists what would be lost with the tree.
func (e Edits) Unsaved() []string {
	return append(append([]string{}, slices.Sorted(maps.Keys(e.Files))...), e.Unpatchable...)
}

// Edits compares contents, as times are unreliable. Files that are named count even if they would be ignored.
func (t *Tree) Edits(named ...string) (Edits, error) {
	edits := Edits{Files: map[string]patch.Edit{}, Ignored: []string{}, Unpatchable: []string{}}
	patched, err := t.patched(t.Patches)
	if err != nil {
		return edits, err
	}
	names := slices.Collect(maps.Keys(patched))
	for _, dir := range []string{t.original(), t.Dir()} {
		err := fsutil.Walk(dir, func(rel string, _ fs.DirEntry) error {
			names = append(names, rel)
			return nil
		})
		if err != nil {
			return edits, err
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if len(named) == 0 || slices.ContainsFunc(named, func(pick string) bool { return isAt(name, pick) }) {
			if err := t.classifyFile(&edits, patched, name, slices.Contains(named, name)); err != nil {
				return edits, err
			}
		}
	}
	return edits, nil
}

func isAt(name, pick string) bool {
	return pick == "." || name == pick || strings.HasPrefix(name, pick+"/")
}

func (t *Tree) classifyFile(edits *Edits, patched map[string]patch.Change, name string, named bool) error {
	original, edited := filepath.Join(t.original(), name), filepath.Join(t.Dir(), name)
	_, isPatched := patched[name]
	if _, err := os.Lstat(original); err != nil && !isPatched && !named && t.isIgnored(name) {
		edits.Ignored = append(edits.Ignored, name)
		return nil
	}
	if isSpecial(original) || isSpecial(edited) {
		was, _ := os.Readlink(original)
		if is, _ := os.Readlink(edited); is != was || is == "" {
			edits.Unpatchable = append(edits.Unpatchable, name)
		}
		return nil
	}
	old, errOld := t.fileWith(patched, name)
	now, errNow := srctree.ReadChange(edited)
	switch err := errors.Join(errOld, errNow); {
	case err != nil:
		return err
	case patch.Same(old, now):
	case bytes.IndexByte(old.Content, 0) >= 0 || bytes.IndexByte(now.Content, 0) >= 0:
		edits.Unpatchable = append(edits.Unpatchable, name)
	default:
		edits.Files[name] = patch.Edit{Old: old, New: now}
	}
	return nil
}

func isSpecial(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// WhyKept says what would be lost with the tree, or "".
func (t *Tree) WhyKept() string {
	errRead := t.read()
	if errRead == nil && t.Source == "" {
		return ""
	}
	edits, err := t.Edits()
	if err = cmp.Or(errRead, err); err != nil {
		return "its edits cannot be determined: " + err.Error()
	}
	if unsaved := edits.Unsaved(); len(unsaved) > 0 {
		return "it has unsaved edits to " + Few(unsaved) + "; run mpiport patch save NAME, or patch edit --discard"
	}
	if i := slices.IndexFunc(edits.Ignored, unsavedWork.MatchString); i >= 0 {
		return Few(edits.Ignored[i:i+1]) + " may hold unsaved work"
	}
	return ""
}
