// Package home lays out the directories where mpiport keeps its work.
package home

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Home is MPIPORT_HOME and MPIPORT_SCRATCH.
type Home struct {
	Root, Scratch string
}

// FromEnv finds the directories, and makes none of them.
func FromEnv() (Home, error) {
	root := os.Getenv("MPIPORT_HOME")
	if root == "" {
		data := os.Getenv("XDG_DATA_HOME")
		if !filepath.IsAbs(data) {
			user, err := os.UserHomeDir()
			if err != nil {
				return Home{}, usage.Errorf("%w; set MPIPORT_HOME", err)
			}
			data = filepath.Join(user, ".local", "share")
		}
		root = filepath.Join(data, "mpiport")
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return Home{}, err
	}
	scratch, err := filepath.Abs(cmp.Or(os.Getenv("MPIPORT_SCRATCH"), filepath.Join(root, "build")))
	return Home{root, scratch}, err
}

// Downloads holds tarballs.
func (h Home) Downloads() string { return filepath.Join(h.Root, "downloads") }

// Cache holds what can be made again: configured trees, objects, VM images and probes.
func (h Home) Cache() string { return filepath.Join(h.Root, "cache") }

// Tools holds the compilers, emulators and other programs that were installed without root.
func (h Home) Tools() string { return filepath.Join(h.Root, "tools") }

// Installs holds a directory for each platform, and in that the installs.
func (h Home) Installs() string { return filepath.Join(h.Root, "installs") }

// Results holds a directory of logs for each cell.
func (h Home) Results() string { return filepath.Join(h.Root, "results") }

// Runs holds a directory for each stored run.
func (h Home) Runs() string { return filepath.Join(h.Root, "runs") }

// WorkName names the build tree and the results of what is installed at prefix.
func WorkName(label, prefix string) string {
	sum := sha256.Sum256([]byte(prefix))
	return fmt.Sprintf("%s.%x", label, sum[:3])
}

// IsWorkName reports whether WorkName could have made name.
func IsWorkName(name string) bool { return workNameEnd.MatchString(name) }

var workNameEnd = regexp.MustCompile(`\.[0-9a-f]{6}$`)

// CacheLock is shared by every run that uses the downloads or the cache.
func (h Home) CacheLock() *fsutil.Lock { return fsutil.NewLock(h.Cache()) }

// Use makes the shared directories, and keeps mpiport clean away from them until the lock is released.
func (h Home) Use(ctx context.Context, waiting func()) (*fsutil.Lock, error) {
	lock := h.CacheLock()
	if err := lock.Share(ctx, waiting); err != nil {
		return nil, fmt.Errorf("%w; MPIPORT_HOME can name another directory", err)
	}
	for _, dir := range []string{h.Downloads(), h.Cache()} {
		// Somebody else's directory of that name can be added to. It is never cleaned.
		if err := fsutil.Claim(dir); err != nil && !usage.Is(err) {
			lock.Release()
			return nil, err
		}
	}
	return lock, nil
}

// Commas and colons split linker arguments and run paths; the rest is shell, make, sed or Perl syntax.
var unsafeInPath = regexp.MustCompile(`[^A-Za-z0-9/._+\-\x{80}-\x{10FFFF}]`)

// CheckPath refuses a path that autotools cannot handle. setting is what the user changes to fix it.
func CheckPath(path, setting string) error {
	for _, spelling := range []string{path, Physical(path)} {
		if bad := unsafeInPath.FindString(spelling); bad != "" {
			return usage.Errorf("autotools cannot handle the %q in the path %q; set %s to a path of letters, digits and / . _ + - only", bad, spelling, setting)
		}
	}
	return nil
}

// Physical resolves the links in as much of an absolute path as exists.
func Physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Physical(filepath.Dir(path)), filepath.Base(path))
}
