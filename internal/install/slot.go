package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/folder"
	"github.com/mpiport/mpiport/internal/usage"
)

const (
	candidateSuffix = ".candidate"
	previousSuffix  = ".previous"
)

// Slot is a prefix and the two folders beside it: the candidate, which waits
// for its smoke tests or has failed them, and the install that was last replaced.
type Slot struct{ Prefix string }

// SlotOf is the slot that one of those three folders belongs to.
func SlotOf(dir string) Slot {
	return Slot{strings.TrimSuffix(strings.TrimSuffix(dir, candidateSuffix), previousSuffix)}
}

// Candidate is where a new build is put.
func (s Slot) Candidate() string { return s.Prefix + candidateSuffix }

// Previous is where a replaced install is kept, for the jobs that still run from it.
func (s Slot) Previous() string { return s.Prefix + previousSuffix }

// Lock guards all three folders.
func (s Slot) Lock() *folder.Lock { return folder.NewLock(s.Prefix) }

// Latest is the newest finished install in the slot, or "".
func (s Slot) Latest() string {
	for _, dir := range []string{s.Candidate(), s.Prefix} {
		if _, err := ReadManifest(dir); err == nil {
			return dir
		}
	}
	return ""
}

// CheckFree refuses a slot with a folder that mpiport did not make, or cannot read the manifest of.
func (s Slot) CheckFree() error {
	for _, dir := range []string{s.Prefix, s.Candidate(), s.Previous()} {
		if err := folder.CheckFree(dir); err != nil {
			return err
		}
		if _, err := ReadManifest(dir); usage.Is(err) {
			return err
		}
	}
	return nil
}

// CheckReplaceable refuses a slot where a new install would cost somebody their files.
func (s Slot) CheckReplaceable() error {
	for _, dir := range []string{s.Prefix, s.Candidate(), s.Previous()} {
		if foreign := ForeignFile(dir); foreign != "" {
			return usage.Errorf("%s was not put there by mpiport, and a new install would lose it; move it away, or name another --prefix", foreign)
		}
	}
	return nil
}

// Recover undoes a Publish that was killed between its two renames.
func (s Slot) Recover() error {
	_, hasPrefix := os.Lstat(s.Prefix)
	_, hasCandidate := ReadManifest(s.Candidate())
	_, hasPrevious := ReadManifest(s.Previous())
	if errors.Is(hasPrefix, fs.ErrNotExist) && hasCandidate == nil && hasPrevious == nil {
		return os.Rename(s.Previous(), s.Prefix)
	}
	return nil
}

// Publish makes the candidate the install. No file is rewritten, so running jobs keep theirs.
func (s Slot) Publish() error {
	if err := errors.Join(s.CheckFree(), s.CheckReplaceable()); err != nil {
		return err
	}
	if !folder.Owned(s.Prefix) {
		return unix.Rename(s.Candidate(), s.Prefix) // unlike os.Rename, it replaces an empty folder
	}
	if err := Remove(s.Previous()); err != nil {
		return err
	}
	// The candidate takes the previous one's name first, so that after the exchange both are where they belong.
	if err := os.Rename(s.Candidate(), s.Previous()); err != nil {
		return err
	}
	if unix.Renameat2(unix.AT_FDCWD, s.Previous(), unix.AT_FDCWD, s.Prefix, unix.RENAME_EXCHANGE) == nil {
		return nil
	}
	// NFS has no exchange, so there the prefix is missing for an instant.
	for _, move := range [][2]string{{s.Previous(), s.Candidate()}, {s.Prefix, s.Previous()}, {s.Candidate(), s.Prefix}} {
		if err := os.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return nil
}

// Remove removes an install of ours. The manifest goes first, so that what a kill leaves does not look finished.
func Remove(dir string) error {
	if folder.Owned(dir) {
		if err := os.RemoveAll(filepath.Join(dir, ManifestName)); err != nil {
			return err
		}
	}
	return folder.Remove(dir)
}
