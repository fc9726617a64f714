package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	fingerprintEntries = 20_000
	maxCopyEntries     = 100_000
	maxCopyBytes       = 8 << 30
)

// Fingerprint sums the names, sizes and times in a directory. Hosts that share it
// get the same sum, and nothing need be written to it to find that out.
func Fingerprint(dir string) (string, error) {
	sum, entries := fnv.New128a(), 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			if name != "." && errors.Is(err, fs.ErrPermission) {
				return nil
			}
			return err
		}
		if entries++; entries > fingerprintEntries {
			return fs.SkipAll
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %v %d %d\n", name, info.Mode(), info.Size(), info.ModTime().UnixNano())
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("read %s: %w", dir, err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// entry is a file of a directory on its way. Its contents follow it in the stream.
// Package archive/tar is avoided: it would link the C library into a static program.
type entry struct {
	Name []byte      `json:"Name"`
	Link []byte      `json:"Link"`
	Mode fs.FileMode `json:"Mode"`
	Size int64       `json:"Size"`
}

// listDir comes first, so that too large a directory is refused before any is sent.
func listDir(dir string) ([]entry, error) {
	var entries []entry
	var size int64
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || name == "." || file.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		e, err := describeEntry(dir, name)
		if err != nil {
			return err
		}
		entries = append(entries, e)
		if size += e.Size; size > maxCopyBytes || len(entries) > maxCopyEntries {
			return fmt.Errorf("it has more than %d files or %d GiB; put it on a file system that the hosts share", maxCopyEntries, maxCopyBytes>>30)
		}
		return nil
	})
	return entries, err
}

func describeEntry(dir, name string) (entry, error) {
	path := filepath.Join(dir, name)
	info, err := os.Lstat(path)
	if err != nil {
		return entry{}, err
	}
	e := entry{Name: []byte(name), Mode: info.Mode()}
	if e.Mode.IsRegular() {
		e.Size = info.Size()
	}
	if e.Mode.Type() != fs.ModeSymlink {
		return e, nil
	}
	link, err := os.Readlink(path)
	if strings.HasPrefix(link, dir+"/") {
		// The copy lies elsewhere, and must not point back at the original.
		link, err = filepath.Rel(filepath.Dir(path), link)
	}
	e.Link = []byte(link)
	return e, err
}

func pack(w io.Writer, dir string, entries []entry) error {
	out := &sender{w: w}
	for _, e := range entries {
		if err := out.write(frame{kind: kindData, data: encode(e)}); err != nil {
			return err
		}
		if !e.Mode.IsRegular() {
			continue
		}
		file, err := os.Open(filepath.Join(dir, string(e.Name)))
		if err != nil {
			return err
		}
		_, err = io.CopyN(w, file, e.Size)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return out.write(frame{kind: kindEnd})
}

func unpack(r io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for {
		f, err := readFrame(r)
		if err != nil || f.kind == kindEnd {
			return err
		}
		var e entry
		if err := json.Unmarshal(f.data, &e); err != nil {
			return err
		}
		if err := unpackEntry(root, e, r); err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, e entry, contents io.Reader) error {
	name := string(e.Name)
	switch e.Mode.Type() {
	case fs.ModeDir:
		return root.Mkdir(name, e.Mode.Perm()|0o700)
	case fs.ModeSymlink:
		return root.Symlink(string(e.Link), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.Mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, contents, e.Size)
	return errors.Join(err, file.Close())
}

// removeTree is os.RemoveAll for a tree in which a job may have left read-only directories.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

func checkOwned(path string) error {
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user", path)
	}
	return nil
}
