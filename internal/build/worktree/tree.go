// Package worktree keeps a patched source tree for a porter to edit, and turns the edits into patches.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// Tree is a work tree: the source as it was unpacked, the patches that were applied to a copy of it, and that copy.
type Tree struct {
	Root string
	State
}

// State is what a tree's files are, but for the edits.
type State struct {
	Schema int `json:"schema"`
	Cell
	// Source identifies the tarball and its preparation. It is empty until the tree is whole.
	Source  string    `json:"source"`
	Patches []Applied `json:"patches"`
	// Data is the site directory or the checkout that the tree was made from, if there was one.
	Data string `json:"data"`
}

// Cell names a tree. Options do not, as they change only its patches.
type Cell struct {
	Platform string `json:"platform"`
	Stack    string `json:"stack"`
	Version  string `json:"version"`
}

// Applied is a patch as it was when the tree got it.
type Applied struct {
	Name string `json:"name"`
	// Path is empty for a patch that is built into mpiport.
	Path string `json:"path"`
	Text []byte `json:"text"`
	// Unlisted marks a patch that was saved from the tree, and that no plan has picked yet.
	Unlisted bool `json:"unlisted"`
}

const schema = 1

// Root holds the work trees. It is never under the scratch directory, which sites purge.
func Root(h home.Home) string { return filepath.Join(h.Root, "work") }

// Of is a cell's tree, which need not exist.
func Of(h home.Home, c Cell) *Tree {
	return &Tree{filepath.Join(Root(h), c.Platform+"."+c.Stack+"-"+c.Version), State{Cell: c}}
}

// All lists the trees that can be read.
func All(h home.Home) (trees []*Tree) {
	entries, _ := os.ReadDir(Root(h)) // no directory, no trees
	for _, entry := range entries {
		if t := (&Tree{Root: filepath.Join(Root(h), entry.Name())}); entry.IsDir() && t.read() == nil && t.Source != "" {
			trees = append(trees, t)
		}
	}
	return trees
}

// Dir is the directory to edit.
func (t *Tree) Dir() string { return filepath.Join(t.Root, "src") }

func (t *Tree) original() string { return filepath.Join(t.Root, "original") }

func (t *Tree) statePath() string { return filepath.Join(t.Root, "tree.json") }

// Lock takes the tree, and reads its state.
func (t *Tree) Lock(ctx context.Context, waiting func()) (release func(), err error) {
	lock := fsutil.NewLock(t.Root)
	if err = lock.Take(ctx, waiting); err == nil {
		err = t.read()
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return lock.Release, nil
}

func (t *Tree) read() error {
	if _, err := os.Lstat(t.Dir()); errors.Is(err, fs.ErrNotExist) {
		t.State = State{Cell: t.Cell}
		return nil
	}
	state, err := fsutil.ReadJSON[State](t.statePath())
	if err != nil || state.Schema != schema {
		return usage.Errorf("%s is missing, damaged or from a newer mpiport, so the edits in %s cannot be determined; keep what you need of them, and remove %s", t.statePath(), t.Dir(), t.Root)
	}
	t.State = state
	return nil
}

func (t *Tree) save() error {
	t.Schema = schema
	return fsutil.WriteJSON(t.statePath(), t.State)
}

// patched is the files that patches change, as they leave them.
func (t *Tree) patched(applied []Applied) (map[string]patch.Change, error) {
	patches := make([]*patch.Patch, len(applied))
	for i, a := range applied {
		var err error
		if patches[i], err = a.parse(); err != nil {
			return nil, err
		}
	}
	return patch.Apply(os.DirFS(t.original()), patches)
}

func (a Applied) parse() (*patch.Patch, error) {
	return patch.Parse(a.Name, cmp.Or(a.Path, a.Name), a.Text)
}

// fileWith is a file of the source with some patches' changes.
func (t *Tree) fileWith(changes map[string]patch.Change, name string) (patch.Change, error) {
	if change, patched := changes[name]; patched {
		return change, nil
	}
	return srctree.ReadChange(filepath.Join(t.original(), name))
}

// Fill makes the tree anew, without patches. unpack fills the directory that it is given.
func (t *Tree) Fill(source string, discard bool, unpack func(dir string) error) error {
	if t.Source != "" && !discard {
		if kept := t.WhyKept(); kept != "" {
			return usage.Errorf("the release's source has changed, and %s is not replaced, as %s", t.Dir(), kept)
		}
	}
	if err := cmp.Or(Remove(t.Root), fsutil.Claim(t.Root)); err != nil {
		return err
	}
	if err := unpack(t.original()); err != nil {
		return err
	}
	t.Source, t.Patches = source, nil
	partial := t.Dir() + fsutil.PartialSuffix
	if err := errors.Join(fsutil.Copy(t.original(), partial), t.save()); err != nil {
		return err
	}
	return os.Rename(partial, t.Dir())
}

// Remove removes the tree at root. Its files lose their name first, as they get it last, so that half of them never looks edited.
func Remove(root string) error {
	if fsutil.Owned(root) {
		dir := (&Tree{Root: root}).Dir()
		if err := os.Rename(dir, dir+fsutil.PartialSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fsutil.Remove(root)
}

// Repatch gives the tree other patches. It changes nothing if that would touch a file with unsaved edits.
func (t *Tree) Repatch(wanted []Applied) error {
	before, errBefore := t.patched(t.Patches)
	after, errAfter := t.patched(wanted)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	writes, edited := srctree.Edits{}, []string{}
	for _, name := range namesOf(before, after) {
		old, errOld := t.fileWith(before, name)
		next, errNext := t.fileWith(after, name)
		have, errHave := srctree.ReadChange(filepath.Join(t.Dir(), name))
		switch err := errors.Join(errOld, errNext, errHave); {
		case err != nil:
			return err
		case patch.Same(old, next), patch.Same(have, next):
		case patch.Same(have, old):
			writes[name] = next
		default:
			edited = append(edited, name)
		}
	}
	if len(edited) > 0 {
		return usage.Errorf("the patches have changed, but %s is left as it is, as it has unsaved edits to %s; keep them with mpiport patch save NAME, or lose them with --discard", t.Dir(), Few(edited))
	}
	if _, err := writes.Write(t.Dir()); err != nil {
		return err
	}
	t.Patches = wanted
	return t.save()
}

// WithUnlisted adds to a plan's patches those that were saved from the tree and are not listed yet, as their files now are.
func (t *Tree) WithUnlisted(listed []Applied, leftOut []string) []Applied {
	for _, a := range t.Patches {
		if !a.Unlisted || slices.Contains(leftOut, a.Name) || slices.ContainsFunc(listed, func(l Applied) bool { return l.Name == a.Name }) {
			continue
		}
		if text, err := os.ReadFile(a.Path); err == nil {
			a.Text = text
		} else if _, dirErr := os.Stat(filepath.Dir(a.Path)); errors.Is(err, fs.ErrNotExist) && dirErr == nil {
			continue // it was deleted, and is not just out of reach
		}
		listed = append(listed, a)
	}
	return listed
}

func namesOf(a, b map[string]patch.Change) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// Few words a list of files in one line.
func Few(names []string) string {
	const most = 5
	text := strings.Join(printable.Lines(names[:min(len(names), most)]), ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
