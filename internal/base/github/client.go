// Package github is the little of GitHub's API that mpiport uses.
package github

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	api "github.com/google/go-github/v60/github"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Token is a secret, and prints as none.
type Token struct{ secret string }

// Format implements fmt.Formatter.
func (Token) Format(w fmt.State, _ rune) { _, _ = io.WriteString(w, "[token]") }

// TakeToken reads the token and removes it from the environment, so that no build, rank or batch job inherits it.
func TakeToken() (t Token) {
	for _, name := range []string{"GITHUB_TOKEN", "GH_TOKEN"} {
		t.secret = cmp.Or(t.secret, strings.TrimSpace(os.Getenv(name)))
		_ = os.Unsetenv(name)
	}
	return t
}

// Hide takes the token out of a text.
func (t Token) Hide(text string) string {
	if t.secret == "" {
		return text
	}
	return strings.ReplaceAll(text, t.secret, fmt.Sprint(t))
}

// Options say which server to ask, and how patiently.
type Options struct {
	// URL is an Enterprise server's address, or its API's. Without it, GITHUB_API_URL counts, and then github.com.
	URL   string
	Token Token
	// Timeout bounds one request, and Wait the time spent on rate limits in all.
	Timeout, Wait time.Duration
}

// Client is one server's API. It makes one request at a time, as GitHub asks.
type Client struct {
	root     *url.URL
	api      *api.Client
	options  Options
	progress io.Writer
	waited   time.Duration
	// givenUp is why the server is not asked again.
	givenUp error
	// sleep replaces the clock in tests.
	sleep func(time.Duration) <-chan time.Time
}

// New checks the options, and makes no request.
func New(o Options, progress io.Writer) (*Client, error) {
	root, err := apiRoot(o.URL)
	if err != nil {
		return nil, err
	}
	if o.Token.secret != "" && root.Scheme != "https" && !isLoopback(root.Hostname()) {
		return nil, usage.Errorf("the token would go to %s unencrypted; give an https:// address, or unset GITHUB_TOKEN and GH_TOKEN", root.Host)
	}
	c := &Client{root: root, options: o, progress: progress, sleep: time.After}
	c.connect()
	return c, nil
}

// connect starts with a go-github that remembers no rate limit.
func (c *Client) connect() {
	c.api = api.NewClient(&http.Client{Timeout: c.options.Timeout, Transport: authorizing{c.root, c.options.Token}})
	c.api.BaseURL, c.api.UserAgent = c.root, "mpiport"
}

func apiRoot(given string) (*url.URL, error) {
	address, from := strings.TrimSpace(given), "--github-url"
	if address == "" {
		address, from = cmp.Or(strings.TrimSpace(os.Getenv("GITHUB_API_URL")), "https://api.github.com"), "GITHUB_API_URL"
	}
	root, err := url.Parse(strings.TrimRight(address, "/") + "/")
	// The address is not quoted, as it may hold a password.
	if err != nil || root.Host == "" || root.Scheme != "https" && root.Scheme != "http" || root.User != nil || root.RawQuery != "" {
		return nil, usage.Errorf("%s must be an address such as https://github.example.org, with no user or query in it; a token goes in GITHUB_TOKEN", from)
	}
	if strings.TrimPrefix(root.Host, "www.") == "github.com" {
		return url.Parse("https://api.github.com/")
	}
	// Actions sets the variable to the API's root itself.
	if from == "GITHUB_API_URL" {
		return root, nil
	}
	enterprise, err := api.NewClient(nil).WithEnterpriseURLs(root.String(), root.String())
	if err != nil {
		return nil, err
	}
	return enterprise.BaseURL, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// authorizing gives the token to the API's host alone. go-github's own would follow a redirect with it to any.
type authorizing struct {
	root  *url.URL
	token Token
}

func (a authorizing) RoundTrip(r *http.Request) (*http.Response, error) {
	if a.token.secret != "" && r.URL.Scheme == a.root.Scheme && strings.EqualFold(r.URL.Host, a.root.Host) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+a.token.secret)
	}
	return http.DefaultTransport.RoundTrip(r)
}
