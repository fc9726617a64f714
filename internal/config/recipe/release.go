package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Release is one version and its pinned tarballs.
type Release struct {
	Version version.Version `toml:"version"`
	// URL and SHA256 pin upstream's tarball. URL defaults to the recipe's.
	URL    string `toml:"url"`
	SHA256 string `toml:"sha256"`
	Distro Distro `toml:"distro"`
	// Packaging pins the debian.tar of the source package, for prepare steps that complete Distro from it.
	Packaging Distro `toml:"packaging" digest:"omitempty"`
	// Proven lists where this release was built and passed its smoke tests.
	Proven []Proof      `toml:"proven"`
	Pos    tomlfile.Pos `toml:"-"`
}

// Distro pins the tarball of Debian's source package, which is repacked.
type Distro struct {
	// Path is below the root of the Debian archive.
	Path   string       `toml:"path"`
	SHA256 string       `toml:"sha256"`
	Pos    tomlfile.Pos `toml:"-"`
}

// Proof names a platform, and the node that the tests ran on.
type Proof struct {
	Platform string `toml:"platform" json:"platform"`
	Node     string `toml:"node" json:"node"`
	Emulated bool   `toml:"emulated" json:"emulated"`
}

// InstalledOnly reports whether the stack has no source to build, as a vendor's has not.
func (r *Recipe) InstalledOnly() bool { return len(r.Releases) == 0 }

// NeverBuilt reports whether the stack has releases, and none of them is proven anywhere.
func (r *Recipe) NeverBuilt() bool {
	return !r.InstalledOnly() && !slices.ContainsFunc(r.Releases, func(rel Release) bool { return len(rel.Proven) > 0 })
}

// Release finds a version among the recipe's.
func (r *Recipe) Release(v version.Version) (Release, error) {
	if r.InstalledOnly() {
		return Release{}, fmt.Errorf("%s has no source to build, as its recipe has no [[release]]; test an install of it with mpiport smoke --prefix DIR", r.Title)
	}
	var names []string
	for _, release := range r.Releases {
		if version.Compare(release.Version, v) == 0 {
			return release, nil
		}
		names = append(names, release.Version.String())
	}
	return Release{}, errors.New(usage.Unknown(r.Name+" version", v.String(), names))
}

// finishReleases sorts the releases, oldest first. Of two with one version the
// later counts, which lets a site pin a tarball of its own.
func (r *Recipe) finishReleases() error {
	for i := range r.Releases {
		if err := r.Releases[i].finish(r.URL); err != nil {
			return err
		}
	}
	slices.Reverse(r.Releases)
	slices.SortStableFunc(r.Releases, func(a, b Release) int { return version.Compare(a.Version, b.Version) })
	r.Releases = slices.CompactFunc(r.Releases, func(a, b Release) bool { return version.Compare(a.Version, b.Version) == 0 })

	if r.Default.IsZero() {
		if len(r.Releases) > 0 {
			r.Default = r.Releases[len(r.Releases)-1].Version
		}
	} else if _, err := r.Release(r.Default); err != nil {
		return r.Pos.Key("default").Errorf("%w", err)
	}
	return nil
}

func (rel *Release) finish(recipeURL string) error {
	if rel.Version.IsZero() {
		return rel.Pos.Errorf(`this release has no version; add version = "..."`)
	}
	if rel.SHA256 != "" || rel.URL != "" || rel.Distro.Path == "" {
		if rel.URL == "" {
			rel.URL = recipeURL
		}
		if rel.URL == "" {
			return rel.Pos.Errorf(`release %s has no source; add url = "..." here or at the top of the recipe`, rel.Version)
		}
		rel.URL = FillURL(rel.URL, rel.Version)
		if err := finishSum(&rel.SHA256, rel.Pos); err != nil {
			return err
		}
	}
	if rel.Packaging.Path != "" {
		if err := finishSum(&rel.Packaging.SHA256, rel.Packaging.Pos); err != nil {
			return err
		}
	}
	if rel.Distro.Path != "" {
		return finishSum(&rel.Distro.SHA256, rel.Distro.Pos)
	}
	return nil
}

// FillURL gives the address of a version's tarball.
func FillURL(template string, v version.Version) string {
	return strings.NewReplacer("{version}", v.String(), "{series}", v.Series()).Replace(template)
}

var sha256Syntax = regexp.MustCompile(`^[0-9a-f]{64}$`)

func finishSum(sum *string, table tomlfile.Pos) error {
	*sum = strings.ToLower(strings.TrimSpace(*sum))
	if !sha256Syntax.MatchString(*sum) {
		return table.Key("sha256").Errorf("sha256 must be the 64 hex digits that sha256sum prints for the tarball, not %q", *sum)
	}
	return nil
}
