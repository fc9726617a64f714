package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Export puts one of the source's tarballs into the mirror directory dir, unless
// it is there already, and returns that copy. It replaces no file.
func (f *Fetcher) Export(ctx context.Context, s recipe.Source, dir string) (File, error) {
	all, err := tarballs(s)
	if err != nil {
		return File{}, err
	}
	// A wrong file under either name would stop the mirror's users.
	sound := map[tarball]bool{}
	for _, t := range all {
		err := verify(t.at(filepath.Join(dir, t.Name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return File{}, occupied(s, err)
		}
		sound[t] = err == nil
	}
	for _, t := range f.allowed(all) {
		if sound[t] {
			return t.at(filepath.Join(dir, t.Name)), nil
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return File{}, fmt.Errorf("cannot make the mirror's directory: %w", err)
	}
	cached, err := f.Fetch(ctx, s)
	if err != nil {
		return File{}, err
	}
	exported := cached
	exported.Path = filepath.Join(dir, cached.Name)
	if err := copyNew(cached.Path, exported.Path); err != nil && !errors.Is(err, fs.ErrExist) {
		return File{}, fmt.Errorf("%s: cannot copy it to the mirror: %w", s.Name, err)
	}
	if err := verify(exported); err != nil {
		return File{}, occupied(s, err)
	}
	return exported, nil
}

func occupied(s recipe.Source, err error) error {
	return fmt.Errorf("%s: %w\nThat file was left as it is. Move it away, or choose another directory", s.Name, err)
}

// copyNew makes the file appear whole, or fails with fs.ErrExist.
func copyNew(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	// os.CreateTemp would make a file that the mirror's other users cannot read.
	part, err := os.OpenFile(filepath.Join(filepath.Dir(to), ".mpiport-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	_, err = io.Copy(part, original)
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if err := os.Link(part.Name(), to); err == nil {
		return nil
	}
	// Either the name is taken, or there are no hard links, as on a USB stick.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(part.Name(), to)
}
