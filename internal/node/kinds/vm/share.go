package vm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
)

// shareDir is where the guest mounts the workspace's share directory.
const shareDir = "/mpiport/share"

// shares records what a guest has been given.
type shares struct {
	mutex sync.Mutex
	from  sysroots
	// ownPaths are the guest's own files, which no directory may hide.
	ownPaths  map[string]bool
	libraries map[string]bool
	given     map[string]share
	count     int
}

type share struct{ fingerprint, guestPath string }

func newShares(root *rootFiles) shares {
	return shares{from: root.from, ownPaths: root.paths, libraries: root.libraries, given: map[string]share{}}
}

// provide gives the guest a read-only copy of a directory, and the libraries that
// its programs need. It returns the copy's path, which is dir unless the guest
// has files of its own there. Sharing a copy keeps the rest of the host out of
// QEMU's reach, and lets the guest's user read what only the caller can.
func (g *guest) provide(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	s := &g.shares
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := g.err(); err != nil {
		return "", err
	}
	tree, err := scanDir(ctx, dir, filepath.Dir(g.work.dir))
	if err != nil {
		return "", fmt.Errorf("cannot give %s to the guest: %w", dir, err)
	}
	if given := s.given[dir]; given.fingerprint == tree.fingerprint {
		return given.guestPath, nil
	}

	s.count++
	name := strconv.Itoa(s.count)
	hostCopy, guestCopy := filepath.Join(g.work.path(shareName), name), path.Join(shareDir, name)
	if err := tree.copyTo(ctx, hostCopy); err != nil {
		return "", fmt.Errorf("cannot give %s to the guest: %w", dir, err)
	}
	if err := g.addLibraries(ctx, s.lackingLibraries(tree), name+"-libraries"); err != nil {
		return "", err
	}
	// Run paths and links in the directory may name it by its real path.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
		g.mount(ctx, guestCopy, resolved)
	}
	guestPath := guestCopy
	if g.mount(ctx, guestCopy, dir) {
		guestPath = dir
	}
	if err := cmp.Or(ctx.Err(), g.err()); err != nil {
		return "", err
	}
	maps.DeleteFunc(s.given, func(_ string, hidden share) bool {
		return strings.HasPrefix(hidden.guestPath, guestPath+"/")
	})
	s.given[dir] = share{tree.fingerprint, guestPath}
	return guestPath, nil
}

// mount shows a copy at dir to the guest's user, if there is a place for it. There is none
// where it would hide the guest's own files, or inside a read-only directory that was given before.
func (g *guest) mount(ctx context.Context, guestCopy, dir string) (mounted bool) {
	top, _, _ := strings.Cut(dir[1:], "/")
	if g.shares.ownPaths[dir] || slices.Contains([]string{"dev", "proc", "sys", "mpiport"}, top) && !strings.HasPrefix(dir, "/dev/shm/") {
		return false
	}
	// A parent that exists may be private: the kernel's built-in initramfs has a /root of mode 0700.
	// One that is read-only is a copy, which all can enter already.
	var parents []string
	for parent := dir; parent != "/"; {
		parent = path.Dir(parent)
		parents = append(parents, parent)
	}
	return g.asRoot(ctx, fmt.Sprintf("mkdir -p %[1]s; chmod a+rx %[2]s || true; mount -o bind %[3]s %[1]s",
		shellescape.Quote(dir), shellescape.QuoteCommand(parents), guestCopy)) == nil
}

// lackingLibraries finds what a directory's programs need from outside it and the directories given before.
func (s *shares) lackingLibraries(tree listing) map[string]string {
	return s.from.closure(tree.objects(s.from.abi), func(name, path string) bool {
		for dir, given := range s.given {
			if given.guestPath == dir && strings.HasPrefix(path, dir+"/") {
				return true
			}
		}
		return s.libraries[name] || tree.holds(name)
	})
}

// addLibraries links libraries into the guest's libraryDir, through a new directory of the share.
func (g *guest) addLibraries(ctx context.Context, libraries map[string]string, directory string) error {
	if len(libraries) == 0 {
		return nil
	}
	dir := filepath.Join(g.work.path(shareName), directory)
	if err := makeReadableDir(dir); err != nil {
		return err
	}
	for name, source := range libraries {
		if err := copyFile(source, filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	if err := g.asRoot(ctx, fmt.Sprintf("ln -sf %s/%s/* %s", shareDir, directory, libraryDir)); err != nil {
		return err
	}
	for name := range libraries {
		g.shares.libraries[name] = true
	}
	return nil
}
