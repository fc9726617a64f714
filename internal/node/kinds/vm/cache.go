package vm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// cacheFormat is part of each entry's name. Raise it when the layout of one changes.
const cacheFormat = 1

// cached returns the directory that build made for these inputs, making it first
// if need be. An entry appears by rename, so one that exists is whole.
func cached(ctx context.Context, cacheDir, name string, inputs []string, build func(dir string) error) (string, error) {
	sum := sha256.Sum256([]byte(strings.Join(inputs, "\n")))
	entry := filepath.Join(cacheDir, fmt.Sprintf("%s-v%d-%x", name, cacheFormat, sum[:6]))
	if fsutil.Exists(entry) {
		return entry, nil
	}
	lock := fsutil.LockAt(entry + ".lock")
	if err := lock.Take(ctx, func() {}); err != nil {
		return "", err
	}
	defer lock.Release()
	if fsutil.Exists(entry) {
		return entry, nil
	}
	partial := entry + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := build(partial); err != nil {
		return "", err
	}
	return entry, os.Rename(partial, entry)
}

// workspace is the private directory of one running guest.
type workspace struct {
	dir  string
	lock *fsutil.Lock
}

// newWorkspace also removes the workspaces of drivers that were killed.
func newWorkspace(ctx context.Context, cacheDir string) (*workspace, error) {
	parent := filepath.Join(cacheDir, "running")
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	// Held until the new directory is locked, lest another driver take it for abandoned.
	cleanupLock := fsutil.LockAt(parent + ".lock")
	if err := cleanupLock.Take(ctx, func() {}); err != nil {
		return nil, err
	}
	defer cleanupLock.Release()
	others, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		if abandoned, err := claimWorkspace(filepath.Join(parent, other.Name())); err == nil {
			_ = abandoned.remove()
		}
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	return claimWorkspace(dir)
}

func claimWorkspace(dir string) (*workspace, error) {
	lock := fsutil.LockAt(filepath.Join(dir, "lock"))
	switch locked, err := lock.Try(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("%s is in use", dir)
	}
	return &workspace{dir, lock}, nil
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) remove() error {
	// Unlocked first, as NFS cannot remove a directory that holds an open file.
	w.lock.Release()
	return os.RemoveAll(w.dir)
}
