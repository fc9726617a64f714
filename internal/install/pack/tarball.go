package pack

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"os"
	"path"
	"path/filepath"
	"time"
)

// File is a member of a tarball. Its mode is 0644 unless it says otherwise.
type File struct {
	Name    string
	Content []byte
	Mode    int64
}

// WriteFiles packs files under the directory top. They belong to nobody, and all have one time.
func WriteFiles(file, top string, files []File, modified time.Time) error {
	return writeTarball(file, func(archive *tar.Writer) error {
		for _, f := range files {
			if err := f.add(archive, top, modified); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f File) add(archive *tar.Writer, top string, modified time.Time) error {
	header := &tar.Header{Name: path.Join(top, f.Name), Size: int64(len(f.Content)), Mode: cmp.Or(f.Mode, 0o644), ModTime: modified.Truncate(time.Second)}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := archive.Write(f.Content)
	return err
}

// writeTarball makes the file appear whole or not at all.
func writeTarball(file string, fill func(*tar.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(file), ".packing-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	zipped := gzip.NewWriter(partial)
	archive := tar.NewWriter(zipped)
	if err := errors.Join(fill(archive), archive.Close(), zipped.Close(), partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}
