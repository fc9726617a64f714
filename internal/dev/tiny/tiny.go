// Package tiny is a stack for tests: an autotools-style project that builds in
// a moment, and passes its MPI calls on to the distribution's MPICH.
package tiny

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
)

var (
	//go:embed project
	project embed.FS
	//go:embed recipe.toml
	recipe []byte
)

// Write makes dir/site, with the recipe tiny, and dir/mirror, with its tarball.
func Write(dir string) error {
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	return WriteProject(dir, files)
}

// WriteProject is Write with other files in the tarball.
func WriteProject(dir string, files fs.FS) error {
	tarball, err := pack(files)
	if err != nil {
		return err
	}
	pinned := bytes.Replace(recipe, []byte("@SHA256@"), fmt.Appendf(nil, "%x", sha256.Sum256(tarball)), 1)
	return errors.Join(
		fsutil.WriteFile(filepath.Join(dir, "mirror", "tiny-1.0.tar.gz"), tarball, 0o666),
		fsutil.WriteFile(filepath.Join(dir, "site", "recipes", "tiny.toml"), pinned, 0o666),
	)
}

// Native is the platform of this machine.
func Native(t testing.TB) *platform.Platform {
	t.Helper()
	shipped, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	native, err := shipped.Generic(architecture.OfThisMachine())
	if err != nil {
		t.Fatal(err)
	}
	return native
}

func pack(files fs.FS) ([]byte, error) {
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header := &tar.Header{Name: "tiny-1.0/" + name, Size: int64(len(content)), Mode: 0o644, ModTime: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		if bytes.HasPrefix(content, []byte("#!")) {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	err = errors.Join(err, archive.Close(), zipped.Close())
	return tarball.Bytes(), err
}
