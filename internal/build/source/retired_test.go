package source

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func TestRetiredReleasesAreLookedForLast(t *testing.T) {
	const pool = "pool/main/m/m/m_1.orig.tar.xz"
	var current []location
	for _, mirror := range []string{"http://u:secret@one.debian.test/debian", "http://two.debian.test/debian", "https://site.test/pub/debian", "file:///srv/mine"} {
		address, err := url.Parse(mirror + "/" + pool)
		must(t, err)
		current = append(current, location{tarball: tarball{url: &url.URL{Path: pool}}, url: address})
	}
	var added []string
	for _, place := range withRetired(current)[len(current):] {
		added = append(added, place.url.String())
	}
	if want := []string{"http://archive.debian.test/debian/" + pool, "https://site.test/pub/debian-archive/debian/" + pool}; !slices.Equal(added, want) {
		t.Errorf("got %q, want %q", added, want)
	}
}

func TestARetiredReleaseIsFetchedFromTheMirrorsArchive(t *testing.T) {
	testenv.Need(t, "apt-get")
	archive, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/debian-archive/debian/pool/main/p/p/"+distroName {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, distroText)
	})
	dir := t.TempDir()
	write(t, dir+"/sources.list", "deb "+archive+"/debian bookworm main\n")
	write(t, dir+"/apt.conf", fmt.Sprintf(`Dir %q; Dir::Etc %[1]q; Dir::State::status "/dev/null";`, dir))
	t.Setenv("APT_CONFIG", dir+"/apt.conf")
	f := fetcher(t)
	f.Origins = []string{distro}
	wantFetch(t, f, pinned(archive), distro, distroText)
}
