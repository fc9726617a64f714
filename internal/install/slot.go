package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
)

const (
	candidateSuffix = ".candidate"
	previousSuffix  = ".previous"
)

// Slot is a prefix and the two directories beside it: the candidate, which waits
// for its smoke tests or has failed them, and the install that was last replaced.
type Slot struct{ Prefix string }

// A replaced install that was still in use at the next replacement has a number too.
var replacedEnd = regexp.MustCompile(regexp.QuoteMeta(previousSuffix) + `(\.\d+)?$`)

// IsReplaced reports whether dir is named as a replaced install is.
func IsReplaced(dir string) bool { return replacedEnd.MatchString(dir) }

// SlotOf is the slot that one of those directories belongs to.
func SlotOf(dir string) Slot {
	return Slot{replacedEnd.ReplaceAllString(strings.TrimSuffix(dir, candidateSuffix), "")}
}

// Candidate is where a new build is put.
func (s Slot) Candidate() string { return s.Prefix + candidateSuffix }

// Previous is where a replaced install is kept, for the jobs that still run from it.
func (s Slot) Previous() string { return s.Prefix + previousSuffix }

// Lock guards all three directories.
func (s Slot) Lock() *fsutil.Lock { return fsutil.NewLock(s.Prefix) }

// Latest is the newest finished install in the slot, or "".
func (s Slot) Latest() string {
	for _, dir := range []string{s.Candidate(), s.Prefix} {
		if _, err := ReadManifest(dir); err == nil {
			return dir
		}
	}
	return ""
}

// Published is the prefix if it holds a finished install, or else "".
func (s Slot) Published() string {
	if _, err := ReadManifest(s.Prefix); err != nil {
		return ""
	}
	return s.Prefix
}

// CheckFree refuses a slot with a directory that mpiport did not make, or cannot read the manifest of.
func (s Slot) CheckFree() error {
	for _, dir := range []string{s.Prefix, s.Candidate(), s.Previous()} {
		if err := fsutil.CheckFree(dir); err != nil {
			return err
		}
		if _, err := ReadManifest(dir); usage.Is(err) {
			return err
		}
	}
	return nil
}

// CheckRenamable refuses a prefix that another directory cannot be renamed to.
func (s Slot) CheckRenamable() error {
	var prefix, parent unix.Stat_t
	if unix.Stat(s.Prefix, &prefix) != nil || unix.Stat(filepath.Dir(s.Prefix), &parent) != nil {
		return nil //nolint:nilerr // it is yet to be made
	}
	if prefix.Dev != parent.Dev || unix.Access(filepath.Dir(s.Prefix), unix.W_OK) != nil {
		return usage.Errorf("an install is made beside its prefix and renamed into place, and %s is a mount point or in a directory that you may not write to; name a directory inside it", s.Prefix)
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
	if err := s.carryOver(); err != nil {
		return err
	}
	if !fsutil.Owned(s.Prefix) {
		return unix.Rename(s.Candidate(), s.Prefix) // unlike os.Rename, it replaces an empty directory
	}
	if err := s.Discard(s.Previous()); err != nil {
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

// carryOver gives the candidate what the site has made of the prefix: its group, its mode and its edited settings.
func (s Slot) carryOver() error {
	var prefix unix.Stat_t
	if unix.Stat(s.Prefix, &prefix) != nil {
		return nil //nolint:nilerr // there is none yet
	}
	_ = os.Chown(s.Candidate(), -1, int(prefix.Gid)) // we may not be in that group
	errs := []error{unix.Chmod(s.Candidate(), prefix.Mode&0o7777)}
	for _, rel := range EditedSettings(s.Prefix) {
		to := filepath.Join(s.Candidate(), rel)
		errs = append(errs, os.MkdirAll(filepath.Dir(to), 0o777), fsutil.CopyFile(filepath.Join(s.Prefix, rel), to))
	}
	return errors.Join(errs...)
}

// Discard removes one of the slot's directories, or moves it aside for mpiport clean if a job may still run from it.
func (s Slot) Discard(dir string) error {
	// Jobs on other hosts cannot be seen from here, and lose their files if those are deleted.
	if fsutil.Owned(dir) && (fsutil.InUse(dir) || dir == s.Previous() && fsutil.OnNetwork(dir)) {
		return os.Rename(dir, fmt.Sprint(s.Previous(), ".", time.Now().UnixMilli()))
	}
	return Remove(dir)
}

// Remove removes an install of ours. The manifest goes first, so that what a kill leaves does not look finished.
func Remove(dir string) error {
	if fsutil.Owned(dir) {
		if err := os.RemoveAll(filepath.Join(dir, ManifestName)); err != nil {
			return err
		}
	}
	return fsutil.Remove(dir)
}
