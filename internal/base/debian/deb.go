package debian

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
)

var errNotDeb = errors.New("it is not a Debian package")

// dataMember finds the tarball of files in a package, which is an ar archive.
func dataMember(deb io.ReaderAt) (*io.SectionReader, error) {
	const magic, headerBytes, sizeFrom, sizeTo = "!<arch>\n", 60, 48, 58
	header := make([]byte, headerBytes)
	if _, err := deb.ReadAt(header[:len(magic)], 0); err != nil || string(header[:len(magic)]) != magic {
		return nil, errNotDeb
	}
	for at := int64(len(magic)); ; {
		if _, err := deb.ReadAt(header, at); err != nil {
			return nil, errNotDeb
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[sizeFrom:sizeTo])), 10, 64)
		if err != nil || size < 0 {
			return nil, errNotDeb
		}
		if at += headerBytes; strings.HasPrefix(string(header), "data.tar") {
			return io.NewSectionReader(deb, at, size), nil
		}
		at += size + size%2
	}
}

// extract adds a package's files to dir. Its links may be absolute, but nothing is written through one that leaves dir.
func extract(ctx context.Context, deb, dir string) error {
	file, err := os.Open(deb)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := dataMember(file)
	if err != nil {
		return err
	}
	plain, err := archive.Decompress(ctx, data)
	if err != nil {
		return err
	}
	defer plain.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for entries := tar.NewReader(plain); ctx.Err() == nil; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = addEntry(root, header, entries)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func addEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		return root.Link(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode)&0o755|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil // only root could make a device
}
