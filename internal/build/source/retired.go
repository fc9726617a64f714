package source

import (
	"net/url"
	"regexp"
	"strings"
)

// debiansOwn matches a host in Debian's own domain, and captures that.
var debiansOwn = regexp.MustCompile(`\.(debian\.[a-z]+)$`)

// withRetired adds, after a tarball's places in the mirrors, those to which it moves when Debian retires its release.
// Debian's own servers have one host for that, and other mirrors keep it beside the current archive.
// So a site that names only its own mirror has no other host asked.
func withRetired(current []location) []location {
	all, seen := current, map[string]bool{}
	for _, place := range current {
		pool := "/debian/" + place.tarball.url.Path
		root, isUsual := strings.CutSuffix(place.url.Path, pool)
		moved := *place.url
		switch domain := debiansOwn.FindStringSubmatch(moved.Hostname()); {
		case domain != nil:
			moved = url.URL{Scheme: moved.Scheme, Host: "archive." + domain[1], Path: pool}
		case isUsual:
			moved.Path, moved.RawPath = root+"/debian-archive"+pool, ""
		default:
			continue
		}
		if place.url = &moved; !seen[moved.String()] {
			seen[moved.String()], all = true, append(all, place)
		}
	}
	return all
}
