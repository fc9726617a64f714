package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// maxHops is how many links Linux follows in one path.
const maxHops = 40

type symlink struct {
	target string
	mtime  time.Time
}

// symlinks holds an archive's symbolic links by entry name.
type symlinks map[string]symlink

// create relies on every entry's parents being real directories by now: a link
// that another entry passes through finds its name taken.
func (links symlinks) create(dir string) error {
	for _, name := range slices.Sorted(maps.Keys(links)) {
		link, file := links[name], filepath.Join(dir, name)
		if err := os.Symlink(link.target, file); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("entry %q: it links to %q, and another entry would be written through it", name, link.target)
		} else if err != nil {
			return err
		}
		mtime := unix.NsecToTimeval(link.mtime.UnixNano())
		_ = unix.Lutimes(file, []unix.Timeval{mtime, mtime}) // make goes by the target's time
	}
	return nil
}

// confine refuses any link that leads out of top.
func (links symlinks) confine(top string) error {
	for _, name := range slices.Sorted(maps.Keys(links)) {
		hops := 0
		if _, err := links.resolve(top, path.Dir(name), links[name].target, &hops); err != nil {
			return fmt.Errorf("entry %q: it links to %q, %w", name, links[name].target, err)
		}
	}
	return nil
}

// resolve walks target from the directory at. Unlike the kernel it walks on past
// a name that is absent, since a build may create that name later.
func (links symlinks) resolve(top, at, target string, hops *int) (_ string, err error) {
	outside := errors.New("outside the tree")
	if *hops++; *hops > maxHops {
		return "", errors.New("in a loop")
	}
	if path.IsAbs(target) {
		return "", outside
	}
	for step := range strings.SplitSeq(target, "/") {
		if step == ".." && at == top {
			return "", outside
		}
		at = path.Join(at, step)
		if link, found := links[at]; found {
			if at, err = links.resolve(top, path.Dir(at), link.target, hops); err != nil {
				return "", err
			}
		}
	}
	return at, nil
}
