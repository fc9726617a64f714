package bisect

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Tarball is a release in a directory of them.
type Tarball struct {
	Version version.Version
	Path    string
	// project is what the file's name has before the version.
	project string
}

var tarballEnd = regexp.MustCompile(`(?i)(\.orig)?\.(tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$`)

// findTarballs lists a directory's releases, oldest first, and the tarballs that it passes over.
// If some are named after the stack, only those count, so that a mirror of several stacks will do.
func findTarballs(dir, stack string) (found []Tarball, passedOver []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, usage.Errorf("--tarballs: %w", err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if !tarballEnd.MatchString(name) || strings.HasPrefix(name, ".") {
			continue
		}
		if project, v, named := splitName(tarballEnd.ReplaceAllString(name, "")); named {
			found = append(found, Tarball{v, filepath.Join(dir, name), project})
		} else {
			passedOver = append(passedOver, name)
		}
	}
	if slices.ContainsFunc(found, func(t Tarball) bool { return t.project == stack }) {
		found = slices.DeleteFunc(found, func(t Tarball) bool {
			if t.project != stack {
				passedOver = append(passedOver, filepath.Base(t.Path))
			}
			return t.project != stack
		})
	}
	if len(found) == 0 {
		return nil, nil, usage.Errorf("--tarballs: %s holds no file named like %s-1.2.3.tar.gz", dir, stack)
	}
	slices.SortStableFunc(found, func(a, b Tarball) int { return version.Compare(a.Version, b.Version) })
	for i, t := range found[1:] {
		if version.Compare(t.Version, found[i].Version) == 0 {
			return nil, nil, usage.Errorf("--tarballs: %s and %s are both version %s; keep one of them there", found[i].Path, t.Path, t.Version)
		}
	}
	return found, passedOver, nil
}

// splitName takes the longest end of a name that is a version: mvapich2-2.3.7-1 is mvapich2, 2.3.7-1.
func splitName(name string) (project string, v version.Version, named bool) {
	for at := range len(name) {
		if at > 0 && name[at-1] != '-' && name[at-1] != '_' {
			continue
		}
		if v, err := version.Parse(name[at:]); err == nil {
			return strings.ToLower(name[:max(at-1, 0)]), v, true
		}
	}
	return "", v, false
}
