package archive

import (
	"archive/tar"
	"context"
	"errors"
	"path"
	"strings"
)

// errUnpicked is a hard link to a file that was skipped.
var errUnpicked = errors.New("it links to a file that was not unpacked")

// UnpackSome is Unpack for a caller that reads only these files. Others may be missing.
func UnpackSome(ctx context.Context, file, dir string, names []string) error {
	wanted := picks{}
	for _, name := range names {
		wanted[name] = true
	}
	err := unpack(ctx, file, dir, limits{MaxUnpackedBytes, MaxEntries}, wanted)
	if errors.Is(err, errUnpicked) {
		return Unpack(ctx, file, dir)
	}
	return err
}

// picks holds the names of the files to write. Nil means all.
type picks map[string]bool

// has allows for a top directory that is dropped, and keeps what decides whether there is one.
func (p picks) has(name string) bool {
	_, below, nested := strings.Cut(path.Clean(name), "/")
	return p == nil || !nested || p[path.Clean(name)] || p[below]
}

// skip reports whether an entry can be left out. Symbolic links cannot, as they are checked together.
func (t *tree) skip(header *tar.Header) (bool, error) {
	switch {
	case header.Typeflag == tar.TypeSymlink:
		return false, nil
	case !t.wanted.has(header.Name):
		top, _, _ := strings.Cut(path.Clean(header.Name), "/")
		return true, t.makeDir(top)
	case header.Typeflag == tar.TypeLink && !t.wanted.has(header.Linkname):
		return true, errUnpicked
	}
	return false, nil
}
