package source

import (
	"net/url"
	"slices"
	"testing"
)

func TestRetiredReleasesAreLookedForLast(t *testing.T) {
	const pool = "pool/main/m/m/m_1.orig.tar.xz"
	var current []location
	for _, mirror := range []string{"http://u:secret@one" + debianDomain + "/debian", "http://two" + debianDomain + "/debian", "https://site.test/pub/debian", "file:///srv/mine"} {
		address, err := url.Parse(mirror + "/" + pool)
		must(t, err)
		current = append(current, location{tarball: tarball{url: &url.URL{Path: pool}}, url: address})
	}
	var added []string
	for _, place := range withRetired(current)[len(current):] {
		added = append(added, place.url.String())
	}
	if want := []string{"http://archive" + debianDomain + "/debian/" + pool, "https://site.test/pub/debian-archive/debian/" + pool}; !slices.Equal(added, want) {
		t.Errorf("got %q, want %q", added, want)
	}
}
