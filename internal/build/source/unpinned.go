package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// FetchUnpinned downloads a tarball whose sum is yet to be learnt, into the cache. It asks the mirror if that is
// among the origins, and then upstream in any case: no other has the project's own file.
func (f *Fetcher) FetchUnpinned(ctx context.Context, name, address string) (File, error) {
	all, err := tarballs(recipe.Source{Name: name, Upstream: recipe.Pin{URL: address, SHA256: strings.Repeat("0", 64)}})
	if err != nil {
		return File{}, err
	}
	all[0].SHA256 = ""
	var locations []location
	if slices.Contains(f.origins(), mirror) {
		locations, _ = f.mirrorLocations(all) // there may be none
	}
	own, _ := f.locations(ctx, upstream, all)
	scratch, err := os.MkdirTemp(f.Dir, "unpinned-")
	if err != nil {
		return File{}, download.WriteError{Err: err}
	}
	defer os.RemoveAll(scratch)
	part := filepath.Join(scratch, "part")
	var answers []string
	for _, o := range append(locations, own...) {
		err := f.download(ctx, name, o, part)
		if err == nil {
			if o.tarball.SHA256, err = download.Sum(part); err != nil {
				return File{}, err
			}
			return publish(part, f.inCache(o.tarball))
		}
		if ctx.Err() != nil || errors.As(err, new(download.WriteError)) {
			return File{}, err
		}
		answers = append(answers, fmt.Sprintf("%s: %v", download.Show(o.url), err))
	}
	return File{}, fmt.Errorf("cannot fetch %s:\n  %s\nA tag may come before its tarball. Try later, or put %s into the directory of MPIPORT_MIRROR", name, strings.Join(answers, "\n  "), all[0].Name)
}
