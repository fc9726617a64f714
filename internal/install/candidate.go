package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/result"
)

// Staged is what make install left, and what it should be.
type Staged struct {
	// Dir is the prefix under DESTDIR.
	Dir string
	// BuildTree holds the spellings of the build tree's path, which run paths may name.
	BuildTree        []string
	Expect, Wrappers []string
	Machine          architecture.ELF
	Manifest         Manifest
}

// MakeCandidate copies the staged files beside the prefix, makes them movable and checks them.
func (s Slot) MakeCandidate(staged Staged) error {
	if _, err := os.Stat(staged.Dir); err != nil {
		return fmt.Errorf("make install put nothing in %s; the stack's Makefiles must honour DESTDIR and --prefix", staged.Dir)
	}
	if err := errors.Join(s.CheckFree(), s.CheckReplaceable()); err != nil {
		return err
	}
	if err := s.Discard(s.Candidate()); err != nil {
		return err
	}
	if err := s.fillCandidate(staged); err != nil {
		return errors.Join(err, Remove(s.Candidate()))
	}
	return nil
}

func (s Slot) fillCandidate(staged Staged) error {
	dir := s.Candidate()
	if err := fsutil.Claim(dir); err != nil {
		return err
	}
	if err := fsutil.Copy(staged.Dir, dir); err != nil {
		return err
	}
	r := relocation{dir: dir, prefix: s.Prefix, buildTree: staged.BuildTree}
	m := staged.Manifest
	if m.IsLibrary {
		if err := removeLibtoolArchives(dir); err != nil {
			return err
		}
	} else if err := r.hold(m.Held); err != nil {
		return err
	}
	if err := r.links(); err != nil {
		return err
	}
	for _, rel := range staged.Expect {
		if _, err := os.Stat(filepath.Join(dir, rel)); err != nil {
			return fmt.Errorf("the install lacks %s, which the recipe expects; see whether a configure flag turned it off", rel)
		}
	}
	for _, rel := range staged.Wrappers {
		if err := r.wrapper(rel); err != nil {
			return err
		}
	}
	m.Files, m.Settings, m.Tests = map[string]int64{}, map[string]string{}, map[string]result.Verdict{}
	err := fsutil.Walk(dir, func(rel string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil || rel == fsutil.Marker {
			return err
		}
		m.Files[rel] = info.Size()
		if !info.Mode().IsRegular() {
			return nil
		}
		if isUnder(rel, "etc") {
			text, err := os.ReadFile(filepath.Join(dir, rel))
			m.Settings[rel] = inputs.Digest(text)
			return err
		}
		return r.binary(rel, staged.Machine)
	})
	if err != nil {
		return err
	}
	return m.write(dir)
}
