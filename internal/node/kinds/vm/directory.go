package vm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	maxDirBytes   = 4 << 30
	maxDirEntries = 100_000
)

// listing is what a directory on the host holds.
type listing struct {
	dir     string
	entries []dirEntry
	// fingerprint changes when an entry does.
	fingerprint string
}

type dirEntry struct {
	path string
	mode fs.FileMode
}

// scanDir lists dir, without following the links in it, and without the directory skip.
func scanDir(ctx context.Context, dir, skip string) (listing, error) {
	tree, sum, size := listing{dir: dir}, sha256.New(), int64(0)
	skipped, _ := os.Stat(skip) // It may be reached by another path.
	// The slash makes the walk follow dir if it is a link, and fail if it is a file.
	err := filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if os.SameFile(info, skipped) {
			return fs.SkipDir
		}
		if size += info.Size(); size > maxDirBytes || len(tree.entries) >= maxDirEntries {
			return fmt.Errorf("it holds more than %d GiB or %d files", maxDirBytes>>30, maxDirEntries)
		}
		relative, err := filepath.Rel(dir, path)
		if err != nil {
			return err
		}
		tree.entries = append(tree.entries, dirEntry{relative, info.Mode()})
		fmt.Fprintf(sum, "%q %d %d %d\n", relative, info.Mode(), info.Size(), info.ModTime().UnixNano())
		return ctx.Err()
	})
	tree.fingerprint = string(sum.Sum(nil))
	return tree, err
}

// copyTo makes a copy that all can read. It leaves out sockets, pipes and devices.
func (f listing) copyTo(ctx context.Context, dir string) error {
	for _, entry := range f.entries {
		from, to := filepath.Join(f.dir, entry.path), filepath.Join(dir, entry.path)
		var err error
		switch mode := entry.mode; {
		case mode.IsDir():
			err = makeReadableDir(to)
		case mode&fs.ModeSymlink != 0:
			err = copyLink(from, to)
		case mode.IsRegular() && mode&0o111 != 0:
			err = copyFile(from, to, 0o755)
		case mode.IsRegular():
			err = copyFile(from, to, 0o644)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// objects returns the directory's programs and libraries that the guest can run.
func (f listing) objects(guest abi) []object {
	var objects []object
	for _, entry := range f.entries {
		if !entry.mode.IsRegular() {
			continue
		}
		if found, err := readObject(filepath.Join(f.dir, entry.path)); err == nil && found.abi == guest {
			objects = append(objects, found)
		}
	}
	return objects
}

func (f listing) holds(name string) bool {
	return slices.ContainsFunc(f.entries, func(entry dirEntry) bool { return filepath.Base(entry.path) == name })
}

// makeReadableDir is os.Mkdir whatever the umask.
func makeReadableDir(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(mode), target.Close())
}
