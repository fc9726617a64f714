// Package source fetches pinned tarballs from a mirror, upstream or Debian.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/download"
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

func verify(file File) error {
	return download.Verify(file.Path, file.SHA256)
}

func locate(origin, address string) (*url.URL, error) {
	if origin != distro {
		return download.ParseAddress(address)
	}
	if address = strings.TrimPrefix(address, "/"); strings.Contains(address, "://") || !filepath.IsLocal(address) {
		return nil, errors.New("must be a path in Debian's archive, such as pool/main/n/name/name_1.0.orig.tar.xz")
	}
	return &url.URL{Path: address}, nil
}
