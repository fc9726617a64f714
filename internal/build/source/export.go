package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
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
	verified := map[tarball]bool{}
	for _, t := range all {
		err := verify(t.at(filepath.Join(dir, t.Name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return File{}, conflictError(s, err)
		}
		verified[t] = err == nil
	}
	for _, t := range f.allowed(all) {
		if verified[t] {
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
	if err := fsutil.CopyNew(cached.Path, exported.Path); err != nil && !errors.Is(err, fs.ErrExist) {
		return File{}, fmt.Errorf("%s: cannot copy it to the mirror: %w", s.Name, err)
	}
	if err := verify(exported); err != nil {
		return File{}, conflictError(s, err)
	}
	return exported, nil
}

func conflictError(s recipe.Source, err error) error {
	return fmt.Errorf("%s: %w\nThat file was left as it is. Move it away, or choose another directory", s.Name, err)
}
