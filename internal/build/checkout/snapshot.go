// Package checkout reads a user's source directory as it stands. It never writes there.
package checkout

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// File is a file's contents, or a link.
type File struct {
	Sum        string `json:"sum,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	Link       string `json:"link,omitempty"`
}

// Snapshot is the source files of a directory at one moment.
type Snapshot struct {
	Dir   string
	Files map[string]File
	// modified holds the files' times, which say only whether a generated file is older than its input.
	modified map[string]time.Time
}

// Take sums the source in dir, but for the paths that foreign accepts. memo is a file that spares it reading again what has not changed.
func Take(ctx context.Context, dir, memo string, foreign func(path string) bool) (*Snapshot, error) {
	s := &Snapshot{Dir: dir, Files: map[string]File{}, modified: map[string]time.Time{}}
	l := lister{Snapshot: s, foreign: foreign, tracked: map[string]bool{}, ignored: map[string]bool{}}
	l.configured = l.has("config.status")
	if err := l.walk(ctx, ".", []string{dir}); err != nil {
		return nil, err
	}
	sums := openMemo(memo)
	for name, file := range s.Files {
		if file.Link != "" {
			continue
		}
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil {
			file.Sum, err = sums.of(filepath.Join(dir, name), info)
		}
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		file.Executable = info.Mode()&0o100 != 0
		s.Files[name], s.modified[name] = file, info.ModTime()
	}
	return s, sums.save()
}

// Digest stands for the files that pick accepts.
func (s *Snapshot) Digest(pick func(name string, file File) bool) string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if pick(name, s.Files[name]) {
			text = fmt.Appendf(text, "%q %#v\n", name, s.Files[name])
		}
	}
	return inputs.Digest(text)
}

// Sum stands for all the files.
func (s *Snapshot) Sum() string { return s.Digest(func(string, File) bool { return true }) }

// Outdated names an input that is newer than the nearest of its outputs, or "".
func (s *Snapshot) Outdated(outputsOf func(name string) []string) string {
	for _, name := range slices.Sorted(maps.Keys(s.modified)) {
		for _, output := range outputsOf(name) {
			if made, exists := s.modified[output]; exists {
				if s.modified[name].After(made) {
					return name
				}
				break
			}
		}
	}
	return ""
}

// read refuses a file that has changed since, as the install would be recorded as something that it is not.
func (s *Snapshot) read(name string) (patch.Change, error) {
	content, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err == nil && inputs.Digest(content) != s.Files[name].Sum {
		err = fmt.Errorf("%s changed while it was being read; build again", filepath.Join(s.Dir, name))
	}
	file := patch.Change{Content: content, Mode: 0o644}
	if s.Files[name].Executable {
		file.Mode = 0o755
	}
	return file, err
}

// Since is the changes that lead from an earlier snapshot's files to these. It takes no note of links.
func (s *Snapshot) Since(earlier map[string]File) (changes map[string]patch.Change, err error) {
	changes = map[string]patch.Change{}
	for name := range earlier {
		if _, kept := s.Files[name]; !kept {
			changes[name] = patch.Change{Deleted: true}
		}
	}
	for name, file := range s.Files {
		if file != earlier[name] && file.Link == "" {
			if changes[name], err = s.read(name); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// Export copies the files into dir. All get one time, so that make does not find a generated one older than its input.
func (s *Snapshot) Export(ctx context.Context, dir string) error {
	mtime := time.Now().Add(-time.Minute)
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name := range s.Files {
		if stopped.Err() == nil {
			group.Go(func() error { return s.copy(name, filepath.Join(dir, name), mtime) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Snapshot) copy(name, to string, mtime time.Time) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if link := s.Files[name].Link; link != "" {
		return os.Symlink(link, to)
	}
	file, err := s.read(name)
	if err == nil {
		err = os.WriteFile(to, file.Content, file.Mode)
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, mtime)
}
