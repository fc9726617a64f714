package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Held is a library that was built for an install. A stack holds a copy of its files, so that
// whatever moves, packs or copies the install takes the library along.
type Held struct {
	Name    string          `json:"name"`
	Version version.Version `json:"version"`
	// Prefix is the library's own install, which the stack was linked with. The stack does not need it to run.
	Prefix  string    `json:"prefix"`
	Built   time.Time `json:"built"`
	Source  Source    `json:"source"`
	Patches []Patch   `json:"patches"`
	// Files are those of the install that came from it.
	Files []string `json:"files,omitempty"`
}

// AsHeld describes a library's install for the manifest of what is built on it.
func (m Manifest) AsHeld() Held {
	return Held{Name: m.Stack, Version: m.Version, Prefix: m.Prefix, Built: m.Built, Source: m.Source, Patches: m.Patches}
}

// HeldFiles lists the files that came from the libraries.
func (m Manifest) HeldFiles() (files []string) {
	for _, library := range m.Held {
		files = append(files, library.Files...)
	}
	return files
}

// copyInto copies the library's files, and notes which. A file of the stack's own stays.
func (h *Held) copyInto(dir string) error {
	m, err := h.manifest()
	if err != nil {
		return err
	}
	h.Files = nil
	for _, rel := range slices.Sorted(maps.Keys(m.Files)) {
		from, to := filepath.Join(h.Prefix, rel), filepath.Join(dir, rel)
		if _, err := os.Lstat(to); err == nil {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		if target, notLink := os.Readlink(from); notLink == nil {
			err = os.Symlink(target, to)
		} else {
			err = fsutil.CopyFile(from, to)
		}
		if err != nil {
			return err
		}
		h.Files = append(h.Files, rel)
	}
	_, err = h.manifest() // so all files were of one install
	return err
}

// manifest is that of the library's install, if this is still the one that the stack was built on.
func (h *Held) manifest() (Manifest, error) {
	m, err := ReadManifest(h.Prefix)
	if err != nil || !m.Built.Equal(h.Built) {
		return m, fmt.Errorf("another run has replaced the library %s in %s meanwhile; build again", h.Name, h.Prefix)
	}
	return m, nil
}

// hold copies the libraries into the install, and makes the text files that name their prefixes name its own.
func (r *relocation) hold(libraries []Held) error {
	if len(libraries) == 0 {
		return nil
	}
	for i := range libraries {
		if err := libraries[i].copyInto(r.dir); err != nil {
			return err
		}
		r.held = append(r.held, libraries[i].Prefix)
	}
	return fsutil.Walk(r.dir, func(rel string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() {
			return nil
		}
		path := filepath.Join(r.dir, rel)
		old, err := os.ReadFile(path)
		if err != nil || bytes.IndexByte(old, 0) >= 0 {
			return err
		}
		text := old
		for _, prefix := range r.held {
			text = bytes.ReplaceAll(text, []byte(prefix), []byte(r.prefix))
		}
		if bytes.Equal(text, old) {
			return nil
		}
		return os.WriteFile(path, text, 0)
	})
}

// removeLibtoolArchives keeps a library's build tree and its private dependencies out of the links of its users.
func removeLibtoolArchives(dir string) error {
	return fsutil.Walk(dir, func(rel string, _ fs.DirEntry) error {
		if filepath.Ext(rel) != ".la" {
			return nil
		}
		return os.Remove(filepath.Join(dir, rel))
	})
}

// PublishLibrary is Publish, but a header that has not changed keeps its time. So make does not compile again what includes it.
func (s Slot) PublishLibrary() error {
	headers := filepath.Join(s.Candidate(), "include")
	err := fsutil.Walk(headers, func(rel string, _ fs.DirEntry) error {
		before, now := filepath.Join(s.Prefix, "include", rel), filepath.Join(headers, rel)
		info, absent := os.Stat(before)
		old, _ := os.ReadFile(before) // a new header has no earlier time
		if text, err := os.ReadFile(now); err != nil || absent != nil || !bytes.Equal(old, text) {
			return err
		}
		return os.Chtimes(now, info.ModTime(), info.ModTime())
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.Publish()
}
