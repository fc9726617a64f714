// Package fsutil makes, copies, locks and removes the directories that mpiport owns.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Marker is the file that shows that mpiport made a directory.
const Marker = ".mpiport"

// Owned reports whether mpiport made dir.
func Owned(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, Marker))
	return err == nil && info.Mode().IsRegular()
}

// CheckFree refuses a path that holds anything that mpiport did not make.
func CheckFree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && (len(entries) == 0 || Owned(dir))) {
		return nil
	}
	if err != nil {
		return usage.Errorf("%w; name a directory that is new or empty", err)
	}
	return usage.Errorf("%s holds files that mpiport did not make, so it is left alone; move them away, or name another directory", dir)
}

// Claim makes dir, or takes it if it is empty or already ours.
func Claim(dir string) error {
	if Owned(dir) {
		return nil
	}
	if err := CheckFree(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, Marker), nil, 0o666)
}

// Remove removes a directory of ours, if it is there. The marker goes last, so
// that an interrupted removal can be finished.
func Remove(dir string) error {
	if err := CheckFree(dir); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir) // CheckFree has seen any error that matters
	for _, entry := range entries {
		if entry.Name() != Marker {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(dir)
}

// Renew leaves dir empty and ours.
func Renew(dir string) error {
	if err := Remove(dir); err != nil {
		return err
	}
	return Claim(dir)
}
