package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/install"
)

// UseHome keeps mpiport clean away from the home until the lock is released.
func (w *Workspace) UseHome(ctx context.Context) (*fsutil.Lock, error) {
	return w.Home.Use(ctx, func() { w.Say("waiting for mpiport clean to finish") })
}

// LockSlots takes the home and the slots, in one order for all runs, so that two cannot deadlock.
func (w *Workspace) LockSlots(ctx context.Context, slots ...install.Slot) (release func(), err error) {
	shared, err := w.UseHome(ctx)
	if err != nil {
		return nil, err
	}
	locks := []*fsutil.Lock{shared}
	release = func() {
		for _, lock := range locks {
			lock.Release()
		}
	}
	sorted := slices.SortedFunc(slices.Values(slots), func(a, b install.Slot) int { return strings.Compare(a.Prefix, b.Prefix) })
	for _, slot := range slices.Compact(sorted) {
		lock := slot.Lock()
		locks = append(locks, lock)
		err := lock.Take(ctx, func() { w.Say("waiting for another run that uses %s", slot.Prefix) })
		if err == nil {
			err = slot.Recover()
		}
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// LockResults takes the home and a directory of results. what completes "another run that".
func (w *Workspace) LockResults(ctx context.Context, dir, what string) (release func(), err error) {
	shared, err := w.UseHome(ctx)
	if err != nil {
		return nil, err
	}
	own := fsutil.NewLock(dir)
	if err := own.Take(ctx, func() { w.Say("waiting for another run that %s", what) }); err != nil {
		shared.Release()
		return nil, err
	}
	return func() { own.Release(); shared.Release() }, nil
}
