package download

import (
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// bareLogin matches a URL with a password whose scheme was forgotten or mistyped.
var bareLogin = regexp.MustCompile(`^[^/]*:/?[^/]*@`)

// ParseAddress reads a URL or a local path. Its errors never quote the
// address, which may hold a password.
func ParseAddress(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "file:") && !bareLogin.MatchString(address) {
		path, err := filepath.Abs(address)
		if address == "" {
			err = errors.New("is missing")
		}
		return &url.URL{Scheme: "file", Path: path}, err
	}
	u, err := url.Parse(address)
	switch {
	case err == nil && u.Scheme == "file":
		if u.Path == "" || u.Host != "" && u.Host != "localhost" {
			return nil, errors.New("must have three slashes, as in file:///srv/mirror")
		}
	case err != nil, u.User == nil && u.Port() != "" && strings.Contains(address, "@"):
		return nil, errors.New("is not a valid URL; in a password, write / as %2F, # as %23, ? as %3F and % as %25")
	case u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return nil, errors.New("must be a path, or a URL that starts with http://, https:// or file://")
	}
	return u, nil
}

// Within returns the address of a file under base.
func Within(base *url.URL, name string) *url.URL {
	return base.JoinPath((&url.URL{Path: name}).EscapedPath())
}

// Show words an address without its user, password and query, where tokens go.
func Show(u *url.URL) string {
	if u.Scheme == "file" {
		return u.Path
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
