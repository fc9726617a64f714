// Package clean measures and removes what mpiport made, but nothing that is in use.
package clean

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/build/worktree"
	"github.com/mpiport/mpiport/internal/install"
)

// Kind is what a directory holds.
type Kind string

// The kinds of directory.
const (
	BuildTree Kind = "build-tree"
	Cache     Kind = "cache"
	Replaced  Kind = "replaced-install"
	Install   Kind = "install"
	Downloads Kind = "downloads"
	Results   Kind = "results"
	Runs      Kind = "runs"
	WorkTree  Kind = "work-tree"
)

// Action is what became of a directory.
type Action string

// The actions.
const (
	Removed     Action = "removed"
	WouldRemove Action = "would-remove"
	Kept        Action = "kept"
)

// Item is a directory that mpiport made.
type Item struct {
	Kind   Kind   `json:"kind"`
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Action Action `json:"action"`
	// Reason says why a directory that was to go is kept.
	Reason string `json:"reason,omitempty"`
}

// Options say what goes. Build trees and replaced installs always do.
type Options struct {
	KeepCache bool
	// All adds the installs, the downloads, the results, the stored runs and the work trees without edits.
	All    bool
	DryRun bool
}

func (o Options) removes(kind Kind) bool {
	return kind == BuildTree || kind == Replaced || (kind == Cache && !o.KeepCache) || (kind != Cache && o.All)
}

// run lists every directory of ours, and removes those that the options name.
func run(h home.Home, o Options) ([]Item, error) {
	items := find(h)
	var errs []error
	for i := range items {
		item := &items[i]
		item.Bytes, item.Action = diskUse(item.Path), Kept
		if o.removes(item.Kind) {
			errs = append(errs, item.remove(h, o.DryRun))
		}
	}
	return items, errors.Join(errs...)
}

func find(h home.Home) []Item {
	items := []Item{}
	add := func(kind Kind, dirs ...string) {
		for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return !fsutil.Owned(dir) }) {
			if kind == Install && install.IsReplaced(dir) {
				items = append(items, Item{Kind: Replaced, Path: dir})
			} else {
				items = append(items, Item{Kind: kind, Path: dir})
			}
		}
	}
	// The scratch directory may be one that holds other directories of ours, such as an install.
	add(BuildTree, slices.DeleteFunc(subdirectories(h.Scratch), func(dir string) bool { return !home.IsWorkName(filepath.Base(dir)) })...)
	add(Cache, h.Cache())
	for _, platform := range subdirectories(h.Installs()) {
		add(Install, subdirectories(platform)...)
	}
	add(Downloads, h.Downloads())
	add(Results, subdirectories(h.Results())...)
	add(Runs, h.Runs())
	add(WorkTree, subdirectories(worktree.Root(h))...)
	return items
}

// subdirectories follows no link.
func subdirectories(dir string) []string {
	entries, _ := os.ReadDir(dir) // no directory, nothing to clean
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func (item *Item) remove(h home.Home, dryRun bool) error {
	lock := h.CacheLock()
	switch item.Kind {
	case BuildTree, WorkTree:
		lock = fsutil.NewLock(item.Path)
	case Install, Replaced:
		lock = install.SlotOf(item.Path).Lock()
	}
	held, err := lock.Try()
	if err != nil {
		return err
	}
	defer lock.Release()
	if !held {
		item.Reason = "another mpiport run is using it"
		return nil
	}
	if item.Reason = item.whyKept(); item.Reason != "" {
		return nil
	}
	if dryRun {
		item.Action = WouldRemove
		return nil
	}
	remove := install.Remove
	if item.Kind == WorkTree {
		remove = worktree.Remove
	}
	if err := remove(item.Path); err != nil {
		item.Reason = err.Error()
		return err
	}
	item.Action = Removed
	return nil
}

// whyKept says what would be lost with the directory, or "".
func (item *Item) whyKept() string {
	if fsutil.InUse(item.Path) {
		return "a running process is using it"
	}
	if item.Kind == WorkTree {
		return (&worktree.Tree{Root: item.Path}).WhyKept()
	}
	if foreign := install.ForeignFile(item.Path); foreign != "" {
		return foreign + " was not put there by mpiport"
	}
	if edited := install.EditedSettings(item.Path); item.Kind == Install && len(edited) > 0 {
		return edited[0] + " was edited"
	}
	if err := srctree.Open(item.Path).CheckUnedited(); err != nil {
		return err.Error()
	}
	return ""
}

func diskUse(dir string) (bytes int64) {
	_ = fsutil.Walk(dir, func(_ string, entry fs.DirEntry) error {
		if info, err := entry.Info(); err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return bytes
}
