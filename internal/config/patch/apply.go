package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
)

const drop = "narrow the patch's Versions: line, or leave the patch out"

// ErrNoFile is in the error of a patch whose target is missing.
var ErrNoFile = errors.New("there is no file")

// Change is the state of a file after patching. Mode holds permission bits only.
type Change struct {
	Content []byte
	Mode    fs.FileMode
	Deleted bool
}

// Apply applies the patches in order, in memory, and returns the final state
// of each path that they touch. It follows no symbolic link, provided that
// base reports them (fs.ReadLinkFS), as os.DirFS and os.Root.FS do.
func Apply(base fs.FS, patches []*Patch) (map[string]Change, error) {
	tree := overlay{base, map[string]Change{}}
	for _, p := range patches {
		if err := tree.applyAll(p); err != nil {
			return nil, err
		}
	}
	return tree.changes, nil
}

func (o overlay) applyAll(p *Patch) error {
	unpatched := overlay{o.base, maps.Clone(o.changes)}
	for _, d := range p.diffsFor(o) {
		if line, err := o.apply(d, unpatched); err != nil {
			return fmt.Errorf("%s:%d: %w", p.File, line, err)
		}
	}
	return nil
}

// overlay is the base tree with the changes so far.
type overlay struct {
	base    fs.FS
	changes map[string]Change
}

// apply returns, with an error, the line of the patch file that it concerns.
func (o overlay) apply(d fileDiff, unpatched overlay) (line int, err error) {
	name := cmp.Or(d.NewName, d.OldName)
	file, err := o.original(d, unpatched)
	if err != nil {
		return d.line, err
	}
	content, failed, err := applyHunks(file.Content, d.hunks)
	if err != nil {
		return failed.line, fmt.Errorf("hunk %d does not apply to %s: %w", failed.number, name, err)
	}
	if d.IsDelete {
		if len(content) > 0 {
			return d.line, fmt.Errorf("cannot delete %s, which holds more than the patch removes; %s", name, remake)
		}
		o.changes[d.OldName] = Change{Deleted: true}
		return 0, nil
	}
	if d.IsRename {
		o.changes[d.OldName] = Change{Deleted: true}
	}
	if d.IsNew || d.IsRename || d.IsCopy {
		if err := o.checkAbsent(name, content); err != nil {
			return d.line, err
		}
	}
	switch {
	case d.NewMode&0o100 != 0:
		file.Mode = 0o755
	case d.NewMode != 0:
		file.Mode = 0o644
	}
	o.changes[name] = Change{Content: content, Mode: file.Mode}
	return 0, nil
}

// original returns the file that the diff's hunks were made from.
func (o overlay) original(d fileDiff, unpatched overlay) (Change, error) {
	if d.IsNew {
		return Change{Mode: 0o644}, nil
	}
	from, name := o, d.NewName
	if d.IsDelete || d.IsRename || d.IsCopy {
		name = d.OldName
	}
	if d.IsCopy { // git copies from the file as it was before the whole patch
		from = unpatched
	}
	file, err := from.read(name)
	if err != nil || !file.Deleted {
		return file, err
	}
	// Some tools mark a new file only by a hunk that starts from nothing.
	if !d.IsRename && !d.IsCopy && len(d.hunks) == 1 && d.hunks[0].OldPosition == 0 {
		return Change{Mode: 0o644}, o.checkAbsent(name, nil)
	}
	if moved, err := o.read(cmp.Or(d.NewName, name)); d.IsDelete || d.IsRename && err == nil && !moved.Deleted {
		return file, fmt.Errorf("%s is gone, so the patch looks already applied; %s", name, drop)
	}
	return file, fmt.Errorf("%w %s (paths are read as by patch -p1, or else -p0); %s", ErrNoFile, name, remake)
}

func (o overlay) checkAbsent(name string, content []byte) error {
	for other, change := range o.changes {
		if !change.Deleted && strings.HasPrefix(other, name+"/") {
			return fmt.Errorf("cannot create %s, which is a directory; %s", name, remake)
		}
	}
	present, err := o.read(name)
	switch {
	case err != nil || present.Deleted:
		return err
	case bytes.Equal(present.Content, content):
		return fmt.Errorf("%s is there as the patch would create it, so the patch looks already applied; %s", name, drop)
	}
	return fmt.Errorf("cannot create %s, which exists; %s", name, remake)
}

// read returns a file's present state, with Deleted set where there is none.
func (o overlay) read(name string) (Change, error) {
	if change, found := o.changes[name]; found && !change.Deleted {
		return change, nil
	}
	var info fs.FileInfo
	steps, absent := strings.Split(name, "/"), false
	for i := range steps {
		at, last := strings.Join(steps[:i+1], "/"), i == len(steps)-1
		change, changed := o.changes[at]
		if changed && !change.Deleted {
			return Change{}, fmt.Errorf("cannot patch %s, as %s is not a directory; %s", name, at, remake)
		}
		if absent = absent || changed; absent {
			continue
		}
		var err error
		info, err = fs.Lstat(o.base, at)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			absent = true
		case err != nil:
			return Change{}, err
		case info.Mode()&fs.ModeSymlink != 0:
			return Change{}, fmt.Errorf("cannot patch %s, as %s is a symbolic link; name the real file, inside the source tree", name, at)
		case !last && !info.IsDir():
			return Change{}, fmt.Errorf("cannot patch %s, as %s is not a directory; %s", name, at, remake)
		case last && !info.Mode().IsRegular():
			return Change{}, fmt.Errorf("cannot patch %s, which is not a regular file; %s", name, remake)
		}
	}
	if absent {
		return Change{Deleted: true}, nil
	}
	content, err := fs.ReadFile(o.base, name)
	return Change{Content: content, Mode: info.Mode().Perm()}, err
}
