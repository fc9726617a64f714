// Package source fetches pinned tarballs from a mirror, upstream or Debian.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// The origins. The last two also say whose tarball a file is.
const (
	mirror   = "mirror"
	upstream = "upstream"
	distro   = "distro"
)

// File is a tarball on this machine.
type File struct {
	Path, SHA256 string
	// Origin says whose tarball it is, "upstream" or "distro", even if a mirror served it.
	Origin string
	// Name is the tarball's own file name.
	Name string
}

// tarball is a checked pin. Its File has no Path yet.
type tarball struct {
	File
	url *url.URL
}

func (t tarball) at(path string) File {
	t.Path = path
	return t.File
}

// tarballs returns the source's pins, upstream's first.
func tarballs(s recipe.Source) ([]tarball, error) {
	var all []tarball
	for _, given := range []struct {
		origin string
		recipe.Pin
	}{{upstream, s.Upstream}, {distro, s.Distro}} {
		if given.Pin == (recipe.Pin{}) {
			continue
		}
		if sum, err := hex.DecodeString(given.SHA256); err != nil || len(sum) != sha256.Size {
			return nil, usage.Errorf("%s: the %s tarball's sha256 is %q; give the 64 hex digits that sha256sum prints", s.Name, given.origin, given.SHA256)
		}
		location, err := locate(given.origin, given.URL)
		if err != nil {
			return nil, usage.Errorf("%s: the %s tarball's address %v", s.Name, given.origin, err)
		}
		name := path.Base(location.Path)
		if name == "." || name == ".." || name == "/" || strings.HasSuffix(location.Path, "/") {
			return nil, usage.Errorf("%s: the %s tarball's address must end in the file's name", s.Name, given.origin)
		}
		all = append(all, tarball{File{SHA256: strings.ToLower(given.SHA256), Origin: given.origin, Name: name}, location})
	}
	if len(all) == 0 {
		return nil, usage.Errorf("%s: no tarball is pinned; give its address and sha256 in the recipe", s.Name)
	}
	if len(all) == 2 && all[0].Name == all[1].Name && all[0].SHA256 != all[1].SHA256 {
		return nil, usage.Errorf("%s: both tarballs are named %s, so a mirror could not tell them apart; pin only one", s.Name, all[0].Name)
	}
	return all, nil
}

// sumError says that a file is not the pinned one.
type sumError struct{ where, got, want string }

func (e *sumError) Error() string {
	return fmt.Sprintf("wrong checksum for %s\n  expected sha256 %s\n  got      sha256 %s", e.where, e.want, e.got)
}

func verify(file File) error {
	got, err := Sum(file.Path)
	if err == nil && got != file.SHA256 {
		return &sumError{file.Path, got, file.SHA256}
	}
	return err
}

// Sum is a file's sha256, as a pin has it.
func Sum(path string) (string, error) {
	content, _, err := openFile(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// openFile refuses pipes and devices, which could block for ever.
func openFile(name string) (*os.File, int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	return file, info.Size(), err
}
