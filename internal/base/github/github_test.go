package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/githubtest"
)

// fixture is a client whose pauses are noted, and not waited for.
type fixture struct {
	*Client
	server *githubtest.Server
	pauses []time.Duration
	said   strings.Builder
}

func newFixture(t *testing.T, token string) *fixture {
	t.Helper()
	var tags []string
	for i := range 250 {
		tags = append(tags, fmt.Sprintf("v1.%d", i))
	}
	r := &fixture{server: githubtest.New(t, map[string]githubtest.Repository{
		"o/r": {Tags: tags, Releases: []githubtest.Release{{Tag: "v3.0", Draft: true}, {Tag: "v2.0", Prerelease: true}}},
	})}
	var err error
	if r.Client, err = New(Options{URL: r.server.URL, Token: Token{token}, Timeout: time.Minute, Wait: 4 * time.Minute}, &r.said); err != nil {
		t.Fatal(err)
	}
	r.sleep = func(pause time.Duration) <-chan time.Time {
		r.pauses = append(r.pauses, pause)
		return time.After(0)
	}
	return r
}

func resetIn(d time.Duration) []string {
	return []string{"X-RateLimit-Limit", "60", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(d).Unix(), 10)}
}

func TestEveryPageIsRead(t *testing.T) {
	r := newFixture(t, "")
	tags, err := r.Tags(t.Context(), "o/r")
	if err != nil || len(tags) != 250 || tags[249].Name != "v1.249" {
		t.Fatalf("got %d tags, %v", len(tags), err)
	}
	if first := r.server.Requests()[0]; first.Header.Get("Authorization") != "" || first.URL.Path != "/api/v3/repos/o/r/tags" {
		t.Errorf("asked for %s with %v", first.URL, first.Header)
	}
	if releases, err := r.Releases(t.Context(), "o/r"); err != nil || !slices.Equal(releases, []Tag{{"v2.0", true}}) {
		t.Errorf("got %v, %v", releases, err)
	}
}

func TestAListThatNeverEndsIsRefused(t *testing.T) {
	r := newFixture(t, "")
	r.server.Next(slices.Repeat([]http.HandlerFunc{func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `<`+r.server.URL+`/x?page=2>; rel="next"`)
		fmt.Fprint(w, "[]")
	}}, maxPages)...)
	if _, err := r.Tags(t.Context(), "o/r"); err == nil || !strings.Contains(err.Error(), "limit of 100 pages") {
		t.Error(err)
	}
}

func TestLimitsAndFaultsInTheMiddleOfAListAreWaitedOut(t *testing.T) {
	const secondary = "You have exceeded a secondary rate limit."
	bare := githubtest.Refuse(http.StatusForbidden, secondary, "X-RateLimit-Remaining", "4000", "X-RateLimit-Reset", resetIn(time.Hour)[5])
	for name, c := range map[string]struct {
		faults []http.HandlerFunc
		pauses []time.Duration
	}{
		"secondary, with a time":    {[]http.HandlerFunc{githubtest.Refuse(http.StatusForbidden, secondary, "Retry-After", "7")}, []time.Duration{7 * time.Second}},
		"secondary, without":        {[]http.HandlerFunc{bare, bare}, []time.Duration{time.Minute, 2 * time.Minute}},
		"429, with a time":          {[]http.HandlerFunc{githubtest.Refuse(http.StatusTooManyRequests, "", "Retry-After", "3")}, []time.Duration{3 * time.Second}},
		"429, without":              {[]http.HandlerFunc{githubtest.Refuse(http.StatusTooManyRequests, "")}, []time.Duration{time.Minute}},
		"primary, over by now":      {[]http.HandlerFunc{githubtest.Refuse(http.StatusForbidden, "API rate limit exceeded", resetIn(-time.Minute)...)}, []time.Duration{time.Second}},
		"a bad gateway, and a drop": {[]http.HandlerFunc{githubtest.Refuse(http.StatusBadGateway, ""), closeConnection}, []time.Duration{time.Second, 2 * time.Second}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, githubtest.Token)
			r.server.Next(append([]http.HandlerFunc{nil}, c.faults...)...)
			if tags, err := r.Tags(t.Context(), "o/r"); err != nil || len(tags) != 250 || !slices.Equal(r.pauses, c.pauses) {
				t.Errorf("got %d tags, %v, after pauses of %v", len(tags), err, r.pauses)
			}
		})
	}
}

func closeConnection(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	fmt.Fprint(w, `[{"na`)
}

func TestAPrimaryLimitIsWaitedOutUntilItsReset(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"403": githubtest.Refuse(http.StatusForbidden, "API rate limit exceeded", resetIn(3*time.Minute)...),
		"429": githubtest.Refuse(http.StatusTooManyRequests, "API rate limit exceeded", resetIn(3*time.Minute)...),
		"the last request that is allowed": func(w http.ResponseWriter, _ *http.Request) {
			for pair := range slices.Chunk(append(resetIn(3*time.Minute), "Link", `<http://next.invalid/?page=2>; rel="next"`), 2) {
				w.Header().Set(pair[0], pair[1])
			}
			fmt.Fprint(w, "[]")
		},
	} {
		r := newFixture(t, "")
		r.server.Next(fault)
		if tags, err := r.Tags(t.Context(), "o/r"); err != nil || len(tags) < 150 || len(r.pauses) != 1 || r.pauses[0] <= 2*time.Minute {
			t.Errorf("%s: got %d tags, %v, after pauses of %v", name, len(tags), err, r.pauses)
		}
	}
}

func TestASecondaryLimitWithoutATimeDoesNotLastTheHour(t *testing.T) {
	r := newFixture(t, "")
	r.server.Next(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "50")
		w.Header().Set("X-RateLimit-Reset", resetIn(time.Hour)[5])
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"message": "You have exceeded a secondary rate limit.", "documentation_url": "https://docs.github.com/rest#about-secondary-rate-limits"}`)
	})
	if _, err := r.Releases(t.Context(), "o/r"); err != nil || !slices.Equal(r.pauses, []time.Duration{time.Minute}) {
		t.Errorf("got %v after pauses of %v", err, r.pauses)
	}
}

func TestALongLimitEndsAllRequests(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		r := newFixture(t, "")
		r.server.Next(githubtest.Refuse(code, "API rate limit exceeded", resetIn(time.Hour)...))
		for range 2 {
			if _, err := r.Tags(t.Context(), "o/r"); err == nil || !strings.Contains(err.Error(), "lasts until") || !strings.Contains(err.Error(), "GITHUB_TOKEN raises") {
				t.Error(err)
			}
		}
		if len(r.server.Requests()) != 1 || r.pauses != nil {
			t.Errorf("%d: %d requests, and pauses of %v", code, len(r.server.Requests()), r.pauses)
		}
	}
}

func TestOneRequestsFaultIsNotTheNexts(t *testing.T) {
	r := newFixture(t, "")
	r.server.Next(slices.Repeat([]http.HandlerFunc{githubtest.Refuse(http.StatusBadGateway, "Server Error")}, attempts)...)
	_, first := r.Tags(t.Context(), "o/r")
	if _, second := r.Tags(t.Context(), "o/r"); first == nil || !strings.Contains(first.Error(), "502") || second != nil {
		t.Error(first, second)
	}
}

func TestRefusalsAreNotRepeated(t *testing.T) {
	for _, c := range []struct {
		token, repository string
		fault             http.HandlerFunc
		want              string
	}{
		{"stale", "o/r", nil, "401 Bad credentials; renew the token"},
		{"", "o/gone", nil, "404 Not Found; check the repository's name"},
		{githubtest.Token, "o/r", githubtest.Refuse(http.StatusForbidden, "no use for Bearer "+githubtest.Token+"\x1b[2J"), "403 no use for Bearer [token] [2J; the token may lack"},
		{"", "o/r", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Log in") }, "did not answer as GitHub's API does"},
	} {
		r := newFixture(t, c.token)
		r.server.Next(c.fault)
		if _, err := r.Tags(t.Context(), c.repository); err == nil || !strings.Contains(err.Error(), c.want) || len(r.server.Requests()) != 1 {
			t.Errorf("got %v after %d requests, want %s", err, len(r.server.Requests()), c.want)
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	r := newFixture(t, "")
	client, err := New(Options{URL: r.server.URL, Timeout: 20 * time.Millisecond}, &r.said)
	if err != nil {
		t.Fatal(err)
	}
	client.sleep = r.sleep
	r.server.Next(slices.Repeat([]http.HandlerFunc{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}, attempts)...)
	if _, err := client.Tags(t.Context(), "o/r"); err == nil || !strings.Contains(err.Error(), "no answer within 20ms") || len(r.pauses) != attempts-1 {
		t.Errorf("got %v after pauses of %v", err, r.pauses)
	}
}

func TestTheTokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	r, other := newFixture(t, githubtest.Token), githubtest.New(t, map[string]githubtest.Repository{"o/r": {Tags: []string{"v1.0"}}})
	r.server.Next(http.RedirectHandler("/repos/o/renamed/tags", http.StatusMovedPermanently).ServeHTTP, http.RedirectHandler(other.URL+"/repos/o/r/tags", http.StatusFound).ServeHTTP)
	if tags, err := r.Tags(t.Context(), "o/r"); err != nil || len(tags) != 1 {
		t.Fatal(tags, err)
	}
	if own, foreign := r.server.Requests()[1].Header.Get("Authorization"), other.Requests()[0].Header.Get("Authorization"); own != "Bearer "+githubtest.Token || foreign != "" {
		t.Errorf("the API's host got %q, and the other %q", own, foreign)
	}
}

func TestAClosedPortIsTriedOnce(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	client, err := New(Options{URL: closed.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	client.sleep = nil
	if _, err := client.Tags(t.Context(), "o/r"); err == nil || !strings.Contains(err.Error(), "cannot be reached") {
		t.Error(err)
	}
}

// No request is made here.
func TestAddresses(t *testing.T) {
	for _, c := range []struct{ flag, variable, want string }{
		{"", "", "https://api.github.com/"},
		{"https://github.com/", "", "https://api.github.com/"},
		{"https://ghe.invalid", "https://other.invalid", "https://ghe.invalid/api/v3/"},
		{"https://ghe.invalid/api/v3", "", "https://ghe.invalid/api/v3/"},
		{"https://api.site.invalid", "", "https://api.site.invalid/"},
		{"", "https://ghe.invalid/api/v3\r", "https://ghe.invalid/api/v3/"},
		{"", "http://127.0.0.1:1", "http://127.0.0.1:1/"},
		{"http://ghe.invalid", "", "unencrypted"},
		{"ghe.invalid", "", "--github-url must be an address"},
		{"", "https://me:hunter2@ghe.invalid", "GITHUB_API_URL must be an address"},
	} {
		t.Setenv("GITHUB_API_URL", c.variable)
		client, err := New(Options{URL: c.flag, Token: Token{"t"}}, nil)
		if err == nil && client.api.BaseURL.String() != c.want || err != nil && (!usage.Is(err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestTakeToken(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GH_TOKEN", "secret\r\n")
	token := TakeToken()
	if _, left := os.LookupEnv("GH_TOKEN"); left || token.secret != "secret" || strings.Contains(fmt.Sprintf("%v %#v", token, Options{Token: token}), "secret") {
		t.Errorf("got %q; still set: %v", token.secret, left)
	}
}

func TestAStatusIsCutToFit(t *testing.T) {
	r := newFixture(t, githubtest.Token)
	err := r.Post(t.Context(), Commit{"o/r", "abc", "https://ci.invalid/1"}, Status{"mpiport/a", Failure, "💥" + githubtest.Token + strings.Repeat("µ", 200)})
	want := githubtest.Status{State: "failure", Context: "mpiport/a", Description: "[token]" + strings.Repeat("µ", 132) + "…", TargetURL: "https://ci.invalid/1", Commit: "o/r@abc"}
	if got := r.server.Statuses(); err != nil || !slices.Equal(got, []githubtest.Status{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
