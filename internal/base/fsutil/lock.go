package fsutil

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock guards a directory through a file beside it, which outlives the directory.
type Lock struct {
	guarded string
	file    *flock.Flock
}

// NewLock returns dir's lock, not yet held.
func NewLock(dir string) *Lock {
	return newLock(dir, filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".lock"))
}

// LockAt is NewLock for a lock file that the caller names.
func LockAt(path string) *Lock { return newLock(path, path) }

func newLock(guarded, path string) *Lock {
	// NFS gives an exclusive lock only on a file that is open for writing.
	return &Lock{guarded, flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))}
}

// Try takes the lock if nobody holds it.
func (l *Lock) Try() (bool, error) { return l.try(l.file.TryLock) }

// Take takes the lock, calling waiting once if it has to wait.
func (l *Lock) Take(ctx context.Context, waiting func()) error {
	return l.wait(ctx, l.file.TryLock, waiting)
}

// Share is Take for a lock that other sharers may hold too.
func (l *Lock) Share(ctx context.Context, waiting func()) error {
	return l.wait(ctx, l.file.TryRLock, waiting)
}

// Release gives the lock up.
func (l *Lock) Release() { _ = l.file.Close() }

func (l *Lock) try(lock func() (bool, error)) (bool, error) {
	if err := os.MkdirAll(filepath.Dir(l.guarded), 0o777); err != nil {
		return false, err
	}
	held, err := lock()
	if err != nil {
		return false, fmt.Errorf("cannot lock %s: %w; it must be in a directory that you may write to, on a file system with locks (on Lustre, the flock mount option)", l.guarded, err)
	}
	return held, nil
}

func (l *Lock) wait(ctx context.Context, lock func() (bool, error), waiting func()) error {
	for first := true; ; first = false {
		if held, err := l.try(lock); held || err != nil {
			return err
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
