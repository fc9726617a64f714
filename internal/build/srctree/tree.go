// Package srctree keeps an unpacked source tree patched, touching only the
// files whose contents change, so that make rebuilds no more than it must.
package srctree

import (
	"os"
	"path/filepath"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Tree is the source part of a build tree.
type Tree struct {
	// Dir holds the patched source.
	Dir string
	// originals holds the unpatched form of each file in journal.Saved.
	originals string
	// listPath names the files that were unpacked.
	listPath    string
	journalPath string
	journal     journal
	// revised holds the files in which the directory revision differs from what was unpacked.
	revision string
	revised  Edits
}

// Contents is what a tree was filled with.
type Contents struct {
	// Key identifies what was unpacked and how it was prepared.
	Key string `json:"key"`
	// Generated says that autogen ran, after the patches' changes to its inputs.
	Generated bool `json:"generated,omitempty"`
}

// journal is written before the change that it describes, so a kill loses no original.
type journal struct {
	Schema int `json:"schema"`
	Contents
	// Saved has each path that a patch has ever touched, and whether the tarball had it.
	Saved map[string]bool `json:"saved"`
	// Synced is when the tree was last made what the patches say. It is zero while that is under way.
	Synced time.Time `json:"synced,omitzero"`
}

const schema = 1

// Open finds the source tree under root. One that is missing or of another schema holds nothing.
func Open(root string) *Tree {
	t := &Tree{Dir: filepath.Join(root, "src"), originals: filepath.Join(root, "originals"), listPath: filepath.Join(root, "unpacked.txt"), journalPath: filepath.Join(root, "source.json")}
	if j, err := fsutil.ReadJSON[journal](t.journalPath); err == nil && j.Schema == schema && fsutil.Exists(t.Dir) {
		t.journal = j
	}
	return t
}

// Holds reports whether the tree was wholly filled under key.
func (t *Tree) Holds(key string) bool { return t.journal.Key == key }

// Generated is that of the tree's Contents.
func (t *Tree) Generated() bool { return t.journal.Generated }

// Fill empties the tree and has unpack fill Dir.
func (t *Tree) Fill(contents Contents, unpack func() error) error {
	for _, path := range []string{t.journalPath, t.originals, t.Dir} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	t.journal = journal{}
	if err := unpack(); err != nil {
		return err
	}
	if err := t.listUnpacked(); err != nil {
		return err
	}
	t.journal = journal{Schema: schema, Contents: contents, Saved: map[string]bool{}}
	return t.save()
}

func (t *Tree) save() error { return fsutil.WriteJSON(t.journalPath, t.journal) }
