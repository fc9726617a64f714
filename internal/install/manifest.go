// Package install turns staged files into an install that can be moved, checks
// it, and publishes it without harming the one before.
package install

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/result"
)

// ManifestName is the manifest's file. It is written last: an install without it is not finished.
const ManifestName = "mpiport-manifest.json"

const manifestSchema = 1

// Manifest says what an install was made from.
type Manifest struct {
	Schema   int               `json:"schema"`
	Platform string            `json:"platform"`
	Stack    string            `json:"stack"`
	Version  version.Version   `json:"version"`
	Options  map[string]string `json:"options"`
	// Host is the architecture of the machine that built it. The first release recorded neither it nor Cross.
	Host  string `json:"host,omitempty"`
	Cross bool   `json:"cross,omitempty"`
	// Prefix is the one that configure was given.
	Prefix string    `json:"prefix"`
	Built  time.Time `json:"built"`
	// Tests has the latest verdict of each smoke test that has run.
	Tests map[string]result.Verdict `json:"tests"`
	// FailedOver has, for a test that has failed, the transports over which it has not passed since.
	FailedOver map[string][]string  `json:"failed_over,omitempty"`
	Source     Source               `json:"source"`
	Patches    []Patch              `json:"patches"`
	Configure  []string             `json:"configure"`
	Compiler   Compiler             `json:"compiler"`
	Libraries  []result.Library     `json:"libraries,omitempty"`
	Choices    []result.Choice      `json:"choices"`
	Inputs     inputs.Set           `json:"inputs"`
	Checks     []result.CheckRecord `json:"checks,omitempty"`
	// IsLibrary is set for what is no MPI. Held are the libraries that were built first, of which only a stack has copies.
	IsLibrary bool   `json:"is_library,omitempty"`
	Held      []Held `json:"built_libraries,omitempty"`
	// Files has the size of each file and link.
	Files map[string]int64 `json:"files"`
	// Settings has the sum of each file under etc as it was installed. Sites edit those.
	Settings map[string]string `json:"settings"`
}

// Context is what a recipe's conditions can ask of the build that made the install.
func (m Manifest) Context() condition.Context {
	c := condition.Context{Version: m.Version, Cross: m.Cross, Host: m.Host, Options: m.Options}
	if m.Host == "" {
		c.Host = architecture.OfThisMachine()
		c.Cross = slices.ContainsFunc(m.Configure, func(arg string) bool { return strings.HasPrefix(arg, "--build=") })
	}
	return c
}

// MovedTo reports whether prefix is another directory than the one that configure was given, and not just another path to it.
func (m Manifest) MovedTo(prefix string) bool {
	return m.Prefix != "" && home.Physical(m.Prefix) != home.Physical(prefix)
}

// Source is the tarball that was built.
type Source struct {
	File   string `json:"file"`
	Origin string `json:"origin"`
	SHA256 string `json:"sha256"`
}

// Patch is one that was applied.
type Patch struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Compiler is the one that built the install.
type Compiler struct {
	CC      string   `json:"cc"`
	CXX     string   `json:"cxx"`
	Version string   `json:"version"`
	FC      string   `json:"fc,omitempty"`
	Modules []string `json:"modules,omitempty"`
	// Identities has the file and the version of each compiler that the site chose.
	Identities []string `json:"identities,omitempty"`
}

// ReadManifest reads the manifest of the install in dir. One from a newer mpiport is a usage error.
func ReadManifest(dir string) (Manifest, error) {
	path := filepath.Join(dir, ManifestName)
	m, err := fsutil.ReadJSON[Manifest](path)
	if m.Schema > manifestSchema {
		return Manifest{}, usage.Errorf("%s has schema %d, from a newer mpiport; use that one, or another prefix", path, m.Schema)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (m Manifest) write(dir string) error {
	m.Schema = manifestSchema
	return fsutil.WriteJSON(filepath.Join(dir, ManifestName), m)
}

// EditedSettings lists the files under etc that are no longer as they were installed in dir.
func EditedSettings(dir string) []string {
	m, _ := ReadManifest(dir) // an unfinished install has no settings
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Settings)), func(rel string) bool {
		text, err := os.ReadFile(filepath.Join(dir, rel))
		return err != nil || inputs.Digest(text) == m.Settings[rel]
	})
}

// Damaged returns a file that is missing from dir or has another size, or "".
func (m Manifest) Damaged(dir string) string {
	for _, rel := range slices.Sorted(maps.Keys(m.Files)) {
		if info, err := os.Lstat(filepath.Join(dir, rel)); err != nil || (info.Size() != m.Files[rel] && m.Settings[rel] == "") {
			return rel
		}
	}
	return ""
}

// ForeignFile returns a file that somebody added to the finished install in dir, or "".
func ForeignFile(dir string) (foreign string) {
	m, err := ReadManifest(dir)
	if err != nil {
		return ""
	}
	_ = fsutil.Walk(dir, func(rel string, _ fs.DirEntry) error {
		if _, ours := m.Files[rel]; ours || rel == fsutil.Marker || strings.HasPrefix(strings.TrimPrefix(rel, "."), ManifestName) {
			return nil
		}
		foreign = filepath.Join(dir, rel)
		return fs.SkipAll
	})
	return foreign
}

// PatchNames lists the patches that were applied.
func (m Manifest) PatchNames() []string {
	names := []string{}
	for _, p := range m.Patches {
		names = append(names, p.Name)
	}
	return names
}
