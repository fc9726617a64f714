package debian

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/download"
)

const (
	parallelDownloads = 4
	maxIndexBytes     = 1 << 30
)

// patient is for a mirror that has given its index. It is there, and one slow answer among a hundred should not end it all.
var patient = download.Limits{Bytes: 2 << 30, Attempts: 4, Connect: 30 * time.Second, Answer: time.Minute, Stall: time.Minute, Pause: time.Second}

// Request asks for packages of one architecture.
type Request struct {
	// Arch is Debian's name for it, such as arm64.
	Arch     string
	Packages []string
	// Follow picks the dependencies that are wanted too. Nil means all.
	Follow func(name string) bool
}

// Unpack fetches packages, checks them against the signed index, and unpacks them into dir. It runs none of their scripts.
func Unpack(ctx context.Context, r Request, dir string) error {
	mirrors, err := Mirrors(ctx)
	if err != nil {
		return err
	}
	keys, err := trustedKeys()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	downloads, err := os.MkdirTemp(dir, ".downloads-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(downloads)
	var failures error
	for _, mirror := range mirrors {
		f := fetcher{Mirror: mirror, suite: Suite(), dir: downloads}
		x, err := f.index(ctx, r.Arch, keys)
		if err == nil {
			return f.unpack(ctx, x, r, dir)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// fetcher downloads from one mirror into a directory.
type fetcher struct {
	Mirror
	suite, dir string
	client     download.Client
}

func (f *fetcher) fetch(ctx context.Context, name, sha256 string) (string, error) {
	address, file := download.Within(f.URL, name), filepath.Join(f.dir, path.Base(name))
	if err := f.client.Fetch(ctx, download.Request{URL: address, SHA256: sha256, Proxy: f.Proxy}, file); err != nil {
		return "", fmt.Errorf("%s: %w", download.Show(address), err)
	}
	return file, nil
}

func (f *fetcher) index(ctx context.Context, arch string, keys openpgp.EntityList) (index, error) {
	release := path.Join("dists", f.suite)
	file, err := f.fetch(ctx, release+"/InRelease", "")
	if err != nil {
		return index{}, err
	}
	inRelease, err := os.ReadFile(file)
	if err != nil {
		return index{}, err
	}
	sums, err := signedSums(inRelease, keys, f.suite)
	if err != nil {
		return index{}, fmt.Errorf("%s/%s/InRelease: %w", download.Show(f.URL), release, err)
	}
	for _, ending := range []string{".xz", ".gz", ""} {
		if name := "main/binary-" + arch + "/Packages" + ending; sums[name] != "" {
			if file, err = f.fetch(ctx, release+"/"+name, sums[name]); err != nil {
				return index{}, err
			}
			return readIndex(ctx, file)
		}
	}
	return index{}, fmt.Errorf("%s has no packages for %s in Debian's release %s", download.Show(f.URL), arch, f.suite)
}

func readIndex(ctx context.Context, name string) (index, error) {
	file, err := os.Open(name)
	if err != nil {
		return index{}, err
	}
	defer file.Close()
	plain, err := archive.Decompress(ctx, file)
	if err != nil {
		return index{}, err
	}
	defer plain.Close()
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(plain, maxIndexBytes)); err != nil {
		return index{}, fmt.Errorf("%s: %w", filepath.Base(name), err)
	}
	return parseIndex(text.String()), nil
}

func (f *fetcher) unpack(ctx context.Context, x index, r Request, dir string) error {
	packages, err := x.closure(r.Packages, func(name string) bool { return r.Follow == nil || r.Follow(name) })
	if err != nil {
		return fmt.Errorf("in Debian's release %s for %s %w", f.suite, r.Arch, err)
	}
	f.client.Limits = &patient
	files := make([]string, len(packages))
	group, fetching := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for i, p := range packages {
		group.Go(func() (err error) {
			if p.sha256 == "" {
				return fmt.Errorf("the index has no sha256 for %s", p.name)
			}
			files[i], err = f.fetch(fetching, p.file, p.sha256)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, file := range files {
		if err := extract(ctx, file, dir); err != nil {
			return fmt.Errorf("unpacking %s: %w", filepath.Base(file), err)
		}
	}
	return nil
}
