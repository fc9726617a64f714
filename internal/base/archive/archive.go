// Package archive unpacks source tarballs without trusting them.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// MaxUnpackedBytes bounds the sum of the files' sizes.
	MaxUnpackedBytes = 4 << 30
	// MaxEntries bounds the number of files, directories and links.
	MaxEntries = 500_000
)

type limits struct {
	bytes   int64
	entries int
}

// Unpack extracts the tarball into dir, which must be empty or absent. If all
// entries lie in one top directory, that directory's contents become dir's. After an
// error dir is as it was.
func Unpack(ctx context.Context, file, dir string) error {
	return unpack(ctx, file, dir, limits{MaxUnpackedBytes, MaxEntries}, nil)
}

func unpack(ctx context.Context, file, dir string, limit limits, wanted picks) (err error) {
	present, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	if len(present) > 0 {
		return fmt.Errorf("cannot unpack %s into %s, which is not empty", file, dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Whether there is a single top directory is known only after the last entry.
	stage, err := os.MkdirTemp(dir, ".unpacking-")
	if err != nil {
		return err
	}
	defer func() {
		os.RemoveAll(stage)
		if err != nil && absent {
			os.Remove(dir)
		}
	}()
	top, err := extract(ctx, file, stage, limit, wanted)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("unpacking %s: %w", file, err)
	}
	return moveContents(filepath.Join(stage, top), dir)
}

func moveContents(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				os.RemoveAll(filepath.Join(to, moved.Name()))
			}
			return err
		}
	}
	return nil
}
