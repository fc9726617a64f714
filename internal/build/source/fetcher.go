package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

var allOrigins = []string{mirror, upstream, distro}

// Fetcher fills a download cache. Goroutines and processes may share one.
type Fetcher struct {
	// Dir is the download cache.
	Dir string
	// Origins are tried in order. Empty means all.
	Origins []string
	// Mirror is a directory or a URL.
	Mirror   string
	Progress io.Writer

	client download.Client
}

// NewFetcher returns a Fetcher set up by MPIPORT_SOURCES and MPIPORT_MIRROR.
func NewFetcher(dir string, progress io.Writer) (*Fetcher, error) {
	f := &Fetcher{Dir: dir, Mirror: strings.TrimSpace(os.Getenv("MPIPORT_MIRROR")), Progress: progress}
	for _, word := range strings.Fields(strings.ReplaceAll(os.Getenv("MPIPORT_SOURCES"), ",", " ")) {
		origin := strings.ToLower(word)
		if !slices.Contains(allOrigins, origin) {
			if strings.ContainsAny(word, "/@") {
				return nil, usage.Errorf("MPIPORT_SOURCES takes only the words %s; a directory or URL belongs in MPIPORT_MIRROR", strings.Join(allOrigins, ", "))
			}
			return nil, usage.Errorf("MPIPORT_SOURCES: %s", usage.Unknown("origin", word, allOrigins))
		}
		if !slices.Contains(f.Origins, origin) {
			f.Origins = append(f.Origins, origin)
		}
	}
	f.Origins = slices.Clone(f.origins())
	if f.Mirror != "" {
		if _, err := download.ParseAddress(f.Mirror); err != nil {
			return nil, usage.Errorf("MPIPORT_MIRROR %v", err)
		}
	}
	return f, nil
}

// DirectFetcher returns a Fetcher that takes a tarball from its own address only.
func DirectFetcher(dir string) *Fetcher { return &Fetcher{Dir: dir, Origins: []string{upstream}} }

func (f *Fetcher) origins() []string {
	if len(f.Origins) == 0 {
		return allOrigins
	}
	return f.Origins
}

// allowed returns the tarballs that the origins could supply, in their order.
func (f *Fetcher) allowed(all []tarball) []tarball {
	var allowed []tarball
	for _, origin := range f.origins() {
		for _, t := range all {
			if (origin == mirror || origin == t.Origin) && !slices.Contains(allowed, t) {
				allowed = append(allowed, t)
			}
		}
	}
	return allowed
}

// inCache keeps the tarball's own name, in a directory named by its sum.
func (f *Fetcher) inCache(t tarball) File { return t.at(filepath.Join(f.Dir, t.SHA256, t.Name)) }

// Cached returns the file that Fetch would take from the cache, unverified.
func (f *Fetcher) Cached(s recipe.Source) (File, bool) {
	all, _ := tarballs(s) // Fetch reports a bad pin
	for _, t := range f.allowed(all) {
		file := f.inCache(t)
		if info, err := os.Stat(file.Path); err == nil && info.Mode().IsRegular() {
			return file, true
		}
	}
	return File{}, false
}

// Fetch returns one of the source's tarballs, verified, from the cache or else
// from the first origin that has it.
func (f *Fetcher) Fetch(ctx context.Context, s recipe.Source) (File, error) {
	all, err := tarballs(s)
	if err != nil {
		return File{}, err
	}
	// A valid cache needs no lock, so it may be read-only.
	if file, found := f.Cached(s); found && verify(file) == nil {
		return file, nil
	}
	lock := fsutil.LockAt(filepath.Join(f.Dir, all[0].SHA256+".lock"))
	if err := lock.Take(ctx, func() { f.say("%s: waiting for another run that is fetching it", s.Name) }); err != nil {
		return File{}, cmp.Or(ctx.Err(), fmt.Errorf("%w; MPIPORT_HOME moves the download cache", err))
	}
	defer lock.Release()
	for _, t := range f.allowed(all) {
		file := f.inCache(t)
		switch err := verify(file); {
		case err == nil:
			return file, nil
		case errors.As(err, new(*download.SumError)):
			f.say("%s: discarding a damaged download: %v", s.Name, err)
			if err := os.Remove(file.Path); err != nil {
				return File{}, err
			}
		case !errors.Is(err, fs.ErrNotExist):
			return File{}, err
		}
	}
	return f.tryOrigins(ctx, s.Name, all, filepath.Join(f.Dir, all[0].SHA256+".part"))
}

func (f *Fetcher) say(format string, args ...any) {
	if f.Progress != nil {
		fmt.Fprintf(f.Progress, format+"\n", args...)
	}
}
