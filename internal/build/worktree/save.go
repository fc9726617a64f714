package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"net/mail"
	"os"
	"slices"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// Find returns the index in Patches of the patch of that name, or -1.
func (t *Tree) Find(name string) int {
	return slices.IndexFunc(t.Patches, func(a Applied) bool { return a.Name == name })
}

// Save writes edits as a new patch at path, or adds them to the tree's patch of that name.
// It writes nothing unless the patches, read back and applied, give the edited files.
func (t *Tree) Save(name, path string, fields patch.Fields, author mail.Address, edits map[string]patch.Edit) (*patch.Patch, error) {
	patches, at := slices.Clone(t.Patches), t.Find(name)
	saved, own := Applied{Name: name, Unlisted: true}, edits
	var header string
	if at < 0 {
		at, patches = len(patches), append(patches, saved)
	} else {
		saved = patches[at]
		var err error
		if header, err = saved.currentHeader(path); err != nil {
			return nil, err
		}
		if own, err = t.amend(at, edits); err != nil {
			return nil, err
		}
	}
	diff := patch.Diff(own)
	if diff == "" {
		return nil, usage.Errorf("the edits undo all of %s, and a patch cannot be empty; take it off its list, and remove its file", name)
	}
	saved.Path, saved.Text = path, []byte(patch.AsMail(fields.Rewrite(header), author, time.Now())+diff)
	p, err := saved.parse()
	if err != nil {
		return nil, fmt.Errorf("nothing was saved: %w", err)
	}
	patches[at] = saved
	if err := t.checkGives(patches, edits); err != nil {
		return nil, usage.Errorf("nothing was saved, as %s would not give the edited files: %w", name, err)
	}
	if err := fsutil.WriteFile(path, saved.Text, 0o666); err != nil {
		return nil, err
	}
	t.Patches = patches
	return p, t.save()
}

// currentHeader keeps what was done to the file's header by hand, and refuses to lose what was done to its diff.
func (a Applied) currentHeader(path string) (string, error) {
	applied, err := a.parse()
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return applied.Header, nil
	}
	if err != nil {
		return "", err
	}
	current, err := patch.Parse(a.Name, path, text)
	if err != nil {
		return "", err
	}
	if current.Diff != applied.Diff {
		return "", usage.Errorf("the diff in %s has changed since the work tree got it, and is not overwritten; run mpiport patch edit to take it in, or save under another name", path)
	}
	return current.Header, nil
}

// amend returns all that the patch at an index must do with the edits added.
func (t *Tree) amend(at int, edits map[string]patch.Edit) (map[string]patch.Edit, error) {
	before, errBefore := t.patched(t.Patches[:at])
	after, errAfter := t.patched(t.Patches[:at+1])
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	for name, edit := range edits {
		file, err := t.fileWith(after, name)
		if err != nil {
			return nil, err
		}
		if patch.Same(file, edit.Old) {
			after[name] = edit.New
			continue
		}
		// A later patch changes this file too, so the edit is moved to before it.
		moved, err := t.patched(append(slices.Clone(t.Patches[:at+1]), Applied{Name: "the edit", Text: []byte(patch.Diff(map[string]patch.Edit{name: edit}))}))
		if err != nil {
			return nil, usage.Errorf("the edits to %s rest on a patch that comes after %s; save them into that one, or under a new name", name, t.Patches[at].Name)
		}
		after[name] = moved[name]
	}
	own := map[string]patch.Edit{}
	for name, file := range after {
		old, err := t.fileWith(before, name)
		if err != nil {
			return nil, err
		}
		own[name] = patch.Edit{Old: old, New: file}
	}
	return own, nil
}

// checkGives compares the patches' result with the tree's patches and the edits.
func (t *Tree) checkGives(patches []Applied, edits map[string]patch.Edit) error {
	want, errWant := t.patched(t.Patches)
	got, errGot := t.patched(patches)
	if err := errors.Join(errWant, errGot); err != nil {
		return err
	}
	for name, edit := range edits {
		want[name] = edit.New
	}
	for _, name := range namesOf(want, got) {
		a, errA := t.fileWith(want, name)
		b, errB := t.fileWith(got, name)
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		if !patch.Same(a, b) {
			return fmt.Errorf("%s would differ", name)
		}
	}
	return nil
}
