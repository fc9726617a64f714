// Package tools installs compilers, emulators and other programs into the home, without root.
package tools

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build/source"
)

// Dir is the home's directory of tools.
type Dir string

func (d Dir) path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Bin holds every program but the cross compilers, and is for PATH.
func (d Dir) Bin() string { return d.path("bin") }

func (d Dir) compilers(triple string) string { return d.path("compilers", triple) }

// CompilerPrefix is the path of the cross compilers for a triple, up to the word gcc, or "" if there are none.
func (d Dir) CompilerPrefix(triple string) string { return compilerPrefix(d.compilers(triple)) }

func compilerPrefix(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(dir, "bin")) // most homes have none
	for _, entry := range entries {
		if prefix, found := strings.CutSuffix(entry.Name(), "-gcc"); found {
			return filepath.Join(dir, "bin", prefix+"-")
		}
	}
	return ""
}

// Installer fills a Dir.
type Installer struct {
	Dir Dir
	// Cache keeps the package manager and what it downloads.
	Cache string
	// Fetcher gets the package manager, where the machine has none.
	Fetcher  *source.Fetcher
	Progress io.Writer
}

func (in Installer) say(format string, args ...any) { fmt.Fprintf(in.Progress, format+"\n", args...) }

// Lock makes the directory, and keeps other installers out of it until the lock is released.
func (in Installer) Lock(ctx context.Context) (*fsutil.Lock, error) {
	lock := fsutil.NewLock(string(in.Dir))
	if err := lock.Take(ctx, func() { in.say("waiting for another run that installs tools") }); err != nil {
		return nil, err
	}
	if err := fsutil.Claim(string(in.Dir)); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// replace has fill make a directory under another name, so that one that exists is whole.
func replace(dir string, fill func(partial string) error) error {
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := fill(partial); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// link makes a relative link, which survives a move of the home.
func link(target, name string) error {
	relative, err := filepath.Rel(filepath.Dir(name), target)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	_ = os.Remove(name) // Symlink reports what is in the way
	return os.Symlink(relative, name)
}
