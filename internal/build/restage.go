package build

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build/srctree"
)

// make install takes longer than rebuilding one file does. But nearly all that
// it does is copy, so after a change to source files alone we repeat just those
// copies whose origin make rewrote.

// origin is a file of the build tree that a staged file is identical to.
type origin struct {
	Path     string `json:"path"`
	Modified int64  `json:"modified"`
}

// traceOrigins matches staged files to their origins by content. It returns nil
// if make install made a binary of its own, as by stripping or linking.
func (c *cell) traceOrigins() (map[string][]origin, error) {
	bySize := map[int64][]origin{}
	for _, dir := range []string{c.objects, c.source.Dir} {
		err := fsutil.Walk(dir, func(rel string, entry fs.DirEntry) error {
			if !entry.Type().IsRegular() || (dir == c.source.Dir && !srctree.IsSource(rel)) || isDependencyFile(rel) || filepath.Ext(rel) == ".lo" {
				return nil
			}
			info, err := entry.Info()
			if err == nil {
				bySize[info.Size()] = append(bySize[info.Size()], origin{filepath.Join(dir, rel), info.ModTime().UnixNano()})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	origins := map[string][]origin{}
	err := fsutil.Walk(c.stage, func(rel string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() {
			return nil
		}
		staged, err := os.ReadFile(filepath.Join(c.stage, rel))
		if err != nil {
			return err
		}
		for _, candidate := range bySize[int64(len(staged))] {
			if holds(candidate.Path, staged) {
				origins[rel] = append(origins[rel], candidate)
			}
		}
		if origins[rel] == nil && (bytes.HasPrefix(staged, []byte("\x7fELF")) || bytes.HasPrefix(staged, []byte("!<arch>"))) {
			origins = nil
			return fs.SkipAll
		}
		return nil
	})
	return origins, err
}

// restage repeats the copies. It gives up if a file's origins no longer agree.
func (c *cell) restage() (done bool, err error) {
	var copied []string
	for _, rel := range slices.Sorted(maps.Keys(c.state.Origins)) {
		origins, rewritten := c.state.Origins[rel], false
		staged := filepath.Join(c.stage, rel)
		if !isFile(staged) {
			return false, nil
		}
		for i, o := range origins {
			info, err := os.Stat(o.Path)
			if err != nil {
				return false, nil //nolint:nilerr // make install will know where the file went
			}
			rewritten = rewritten || info.ModTime().UnixNano() != o.Modified
			origins[i].Modified = info.ModTime().UnixNano()
		}
		if !rewritten {
			continue
		}
		content, err := os.ReadFile(origins[0].Path)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(origins[1:], func(o origin) bool { return !holds(o.Path, content) }) {
			return false, nil
		}
		if err := overwrite(staged, content); err != nil {
			return false, err
		}
		copied = append(copied, "copied "+origins[0].Path+" to "+staged)
	}
	err = c.startLog("install")
	c.note("install", copied...)
	return true, err
}

// overwrite keeps the file's mode and its hard links, as make install set them.
func overwrite(path string, content []byte) error {
	info, err := os.Stat(path)
	if err == nil {
		err = os.Chmod(path, info.Mode()|0o200)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0)
}

func holds(path string, content []byte) bool {
	data, err := os.ReadFile(path)
	return err == nil && bytes.Equal(data, content)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
