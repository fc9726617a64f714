package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/debian"
	"github.com/mpiport/mpiport/internal/base/download"
)

// location is a URL at which an origin may have a tarball.
type location struct {
	tarball tarball
	url     *url.URL
	proxy   func(*http.Request) (*url.URL, error)
}

// locations lists what to ask an origin for, or says why it is skipped.
func (f *Fetcher) locations(ctx context.Context, origin string, all []tarball) ([]location, error) {
	if origin == mirror {
		return f.mirrorLocations(all)
	}
	i := slices.IndexFunc(all, func(t tarball) bool { return t.Origin == origin })
	if i < 0 {
		return nil, errors.New("the recipe pins no tarball of this version there")
	}
	if origin == distro {
		return distroLocations(ctx, all[i])
	}
	return []location{{all[i], all[i].url, http.ProxyFromEnvironment}}, nil
}

func (f *Fetcher) mirrorLocations(all []tarball) ([]location, error) {
	if f.Mirror == "" {
		return nil, errors.New("MPIPORT_MIRROR is not set")
	}
	base, err := download.ParseAddress(f.Mirror)
	if err != nil {
		return nil, fmt.Errorf("MPIPORT_MIRROR %w", err)
	}
	if base.Scheme == "file" {
		if info, err := os.Stat(base.Path); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("MPIPORT_MIRROR names %s, which is not a directory that can be read", base.Path)
		}
	}
	var locations []location
	for _, t := range all {
		locations = append(locations, location{t, download.Within(base, t.Name), http.ProxyFromEnvironment})
	}
	return locations, nil
}

func distroLocations(ctx context.Context, t tarball) ([]location, error) {
	mirrors, err := debian.Mirrors(ctx)
	if err != nil {
		return nil, err
	}
	var locations []location
	for _, m := range mirrors {
		locations = append(locations, location{t, download.Within(m.URL, t.url.Path), m.Proxy})
	}
	return withRetired(locations), nil
}

func (f *Fetcher) download(ctx context.Context, name string, o location, part string) error {
	return f.client.Fetch(ctx, download.Request{Name: name, URL: o.url, SHA256: o.tarball.SHA256, Proxy: o.proxy, Progress: f.Progress}, part)
}

// tryOrigins downloads into part, which the caller's lock guards, and then
// moves that into the cache.
func (f *Fetcher) tryOrigins(ctx context.Context, name string, all []tarball, part string) (File, error) {
	defer os.Remove(part)
	var answers, names []string
	for _, origin := range f.origins() {
		locations, err := f.locations(ctx, origin, all)
		if err != nil {
			answers = append(answers, fmt.Sprintf("%s: %v", origin, err))
		}
		for _, o := range locations {
			err := f.download(ctx, name, o, part)
			switch {
			case err == nil:
				return publish(part, f.inCache(o.tarball))
			case ctx.Err() != nil:
				return File{}, ctx.Err()
			case errors.As(err, new(*download.SumError)):
				// Going on to the next origin would hide a wrong pin or a tampered file.
				return File{}, fmt.Errorf("%s: %w\nNothing was used. Replace that file or fix the recipe's sum, or leave %q out of MPIPORT_SOURCES", name, err, origin)
			case errors.As(err, new(download.WriteError)):
				return File{}, fmt.Errorf("%s: %w", name, err)
			}
			answers = append(answers, fmt.Sprintf("%s: %s: %v", origin, download.Show(o.url), err))
			if !errors.Is(err, download.ErrAbsent) {
				f.say("%s: skipping %s", name, answers[len(answers)-1])
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	for _, origin := range allOrigins {
		if !slices.Contains(f.origins(), origin) {
			answers = append(answers, origin+": not tried, as MPIPORT_SOURCES leaves it out")
		}
	}
	for _, t := range all {
		names = append(names, t.Name)
	}
	return File{}, fmt.Errorf("cannot fetch %s:\n  %s\nTo fill a mirror, run `mpiport fetch PLATFORM --to DIR` on a machine with a network, or put %s in DIR yourself. Then set MPIPORT_MIRROR=DIR here",
		name, strings.Join(answers, "\n  "), strings.Join(names, " or "))
}

func publish(part string, file File) (File, error) {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o777); err != nil {
		return File{}, err
	}
	if err := os.Rename(part, file.Path); err != nil {
		return File{}, err
	}
	return file, nil
}
