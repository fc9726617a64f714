package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/download"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

const (
	upstreamName, upstreamText = "p-1.tar.gz", "upstream's tarball"
	distroName, distroText     = "p_1+dfsg.orig.tar.xz", "Debian's tarball"
)

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.WriteFile(name, []byte(text), 0o600))
}

// serve returns a server's URL, and the count of its requests.
func serve(t *testing.T, handler http.HandlerFunc) (string, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func answer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func pinned(base string) recipe.Source {
	return recipe.Source{Name: "p 1", Upstream: recipe.Pin{URL: base + "/" + upstreamName, SHA256: sum(upstreamText)}, Distro: recipe.Pin{URL: "pool/main/p/p/" + distroName, SHA256: sum(distroText)}}
}

// fetcher has long timeouts, for loaded machines, and never asks the machine's own apt.
func fetcher(t *testing.T) *Fetcher {
	return &Fetcher{Dir: t.TempDir(), Origins: []string{mirror, upstream}, Progress: new(strings.Builder),
		client: download.Client{Limits: &download.Limits{Bytes: 1 << 20, Attempts: 3, Connect: time.Minute, Answer: time.Minute, Stall: time.Minute, Pause: time.Millisecond}}}
}

func wantFetch(t *testing.T, f *Fetcher, s recipe.Source, origin, text string) File {
	t.Helper()
	file, err := f.Fetch(t.Context(), s)
	must(t, err)
	if got, _ := os.ReadFile(file.Path); string(got) != text || file.Origin != origin || file.SHA256 != sum(text) || file.Name != filepath.Base(file.Path) {
		t.Fatalf("got %+v, which holds %q", file, got)
	}
	return file
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}

// wantFailure also checks that nothing but a lock file was kept.
func wantFailure(t *testing.T, f *Fetcher, s recipe.Source, parts ...string) error {
	t.Helper()
	_, err := f.Fetch(t.Context(), s)
	wantError(t, err, parts...)
	if left, _ := os.ReadDir(f.Dir); len(left) > 1 {
		t.Errorf("the cache holds %v", left)
	}
	return err
}

func TestCacheIsUsedAndVerified(t *testing.T) {
	base, requests := serve(t, answer(upstreamText))
	f, s := fetcher(t), pinned(base)
	if _, found := f.Cached(s); found {
		t.Fatal("cached before any fetch")
	}
	file := wantFetch(t, f, s, upstream, upstreamText)
	wantFetch(t, f, s, upstream, upstreamText)
	if cached, _ := f.Cached(s); cached != file || requests.Load() != 1 {
		t.Fatalf("cached %+v after %d requests", cached, requests.Load())
	}
	write(t, file.Path, "rotten")
	wantFetch(t, f, s, upstream, upstreamText)
	if !strings.Contains(fmt.Sprint(f.Progress), sum("rotten")) {
		t.Errorf("the damage went unreported: %s", f.Progress)
	}
	f.Origins = []string{distro}
	if _, found := f.Cached(s); found {
		t.Error("upstream's tarball was offered where only Debian's is wanted")
	}
}

func TestMirrorHoldsEitherTarball(t *testing.T) {
	base, requests := serve(t, answer(upstreamText))
	dir := filepath.Join(t.TempDir(), "my mirror")
	must(t, os.Mkdir(dir, 0o700))
	write(t, filepath.Join(dir, distroName), distroText)
	served, _ := serve(t, http.FileServer(http.Dir(dir)).ServeHTTP)
	for _, address := range []string{dir, "file://" + dir, served, served + "/"} {
		f := fetcher(t)
		f.Mirror = address
		wantFetch(t, f, pinned(base), distro, distroText)
	}
	if requests.Load() != 0 {
		t.Error("upstream was asked before the mirror")
	}
}

func TestDistroGoesThroughAptsProxy(t *testing.T) {
	testenv.Need(t, "apt-get")
	archive, direct := serve(t, http.NotFound)
	proxy, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.String() == archive+"/debian/pool/main/p/p/"+distroName {
			fmt.Fprint(w, distroText)
		}
	})
	dir := t.TempDir()
	write(t, dir+"/sources.list", "deb "+archive+"/debian bookworm main\n")
	write(t, dir+"/apt.conf", fmt.Sprintf(`Dir %q; Dir::Etc %[1]q; Dir::State::status "/dev/null"; Acquire::http::Proxy %q;`, dir, proxy))
	t.Setenv("APT_CONFIG", dir+"/apt.conf")
	missing, _ := serve(t, http.NotFound)
	f := fetcher(t)
	f.Origins = allOrigins
	wantFetch(t, f, pinned(missing), distro, distroText)
	if direct.Load() != 0 {
		t.Error("the proxy was bypassed")
	}
}

func TestWrongChecksumUsesNothing(t *testing.T) {
	base, requests := serve(t, answer(upstreamText))
	f := fetcher(t)
	f.Mirror = t.TempDir()
	write(t, filepath.Join(f.Mirror, upstreamName), "tampered")
	_ = wantFailure(t, f, pinned(base), sum("tampered"), sum(upstreamText), filepath.Join(f.Mirror, upstreamName))
	if requests.Load() != 0 {
		t.Error("the fetch went on")
	}
}

func TestEveryOriginsAnswerIsGiven(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	base, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	f := fetcher(t)
	_ = wantFailure(t, f, pinned(base), "mirror: MPIPORT_MIRROR is not set", "distro: not tried")
	f.Origins, f.Mirror = allOrigins, filepath.Join(t.TempDir(), "absent")
	_ = wantFailure(t, f, pinned(base), "not a directory", "HTTP 403", "distro: this machine has no apt", "--to DIR", upstreamName+" or "+distroName)
}

// waitNotice counts down the runs that say they wait for the lock.
type waitNotice struct{ *sync.WaitGroup }

func (w waitNotice) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "waiting for another run") {
		w.Done()
	}
	return len(line), nil
}

func TestRunsAtOnceDownloadOnce(t *testing.T) {
	dir, failures := t.TempDir(), make([]error, 4)
	var others sync.WaitGroup
	others.Add(len(failures) - 1)
	base, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		others.Wait()
		fmt.Fprint(w, upstreamText)
	})
	var runs sync.WaitGroup
	for i := range failures {
		f := fetcher(t) // each opens the lock for itself, as a process does
		f.Dir, f.Progress = dir, waitNotice{&others}
		runs.Go(func() { _, failures[i] = f.Fetch(t.Context(), pinned(base)) })
	}
	runs.Wait()
	if err := errors.Join(failures...); err != nil || requests.Load() != 1 {
		t.Errorf("%d requests: %v", requests.Load(), err)
	}
}

func TestExport(t *testing.T) {
	base, _ := serve(t, answer(upstreamText))
	dir, s := filepath.Join(t.TempDir(), "new"), pinned(base)
	file, err := fetcher(t).Export(t.Context(), s, dir)
	must(t, err)
	if left, _ := os.ReadDir(dir); len(left) != 1 || file.Path != filepath.Join(dir, upstreamName) {
		t.Fatalf("exported %+v into %v", file, left)
	}
	offline := fetcher(t)
	offline.Origins = []string{mirror}
	_, err = offline.Export(t.Context(), s, dir)
	must(t, err)
	offline.Mirror = dir
	wantFetch(t, offline, s, upstream, upstreamText)

	write(t, file.Path, "the user's")
	_, err = fetcher(t).Export(t.Context(), s, dir)
	wantError(t, err, "left as it is", sum("the user's"))
	if err := fsutil.CopyNew(offline.inCache(tarball{File: file}).Path, file.Path); !errors.Is(err, os.ErrExist) {
		t.Errorf("a copy onto a file that came meanwhile: %v", err)
	}
	if got, _ := os.ReadFile(file.Path); string(got) != "the user's" {
		t.Errorf("the user's file now holds %q", got)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("MPIPORT_MIRROR", "")
	for value, want := range map[string][]string{"": allOrigins, "Distro, mirror,distro,": {distro, mirror}} {
		t.Setenv("MPIPORT_SOURCES", value)
		if f, err := NewFetcher("", nil); err != nil || !slices.Equal(f.Origins, want) {
			t.Errorf("%q: got %v (%v)", value, f, err)
		}
	}
	for _, c := range []struct{ sources, mirror, want string }{
		{"miror", "", `did you mean "mirror"`},
		{"http://u:secret@host", "", "belongs in MPIPORT_MIRROR"},
		{"", "ftp://u:secret@host", "http://"},
		{"", "u:secret@host/dir", "http://"},
		{"", "http:/u:secret@host/dir", "http://"},
		{"", "http://u:secret/x@host", "%2F"},
		{"", "http://u:1/secret@host", "%2F"},
		{"", "file://srv/mirror", "three slashes"},
	} {
		t.Setenv("MPIPORT_SOURCES", c.sources)
		t.Setenv("MPIPORT_MIRROR", c.mirror)
		_, err := NewFetcher("", nil)
		if wantError(t, err, c.want); !usage.Is(err) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestBadPins(t *testing.T) {
	good := sum("")
	for want, s := range map[string]recipe.Source{
		"no tarball is pinned": {},
		"64 hex digits":        {Upstream: recipe.Pin{URL: "/a.tar", SHA256: "../x"}},
		"is missing":           {Upstream: recipe.Pin{URL: "", SHA256: good}},
		"the file's name":      {Upstream: recipe.Pin{URL: "file:///a/", SHA256: good}},
		"path in Debian's":     {Distro: recipe.Pin{URL: "../a.tar", SHA256: good}},
		"tell them apart":      {Upstream: recipe.Pin{URL: "/a.tar", SHA256: good}, Distro: recipe.Pin{URL: "pool/a.tar", SHA256: sum("x")}},
	} {
		if err := wantFailure(t, fetcher(t), s, want); !usage.Is(err) {
			t.Errorf("not a usage error: %v", err)
		}
	}
}
