package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "9999")
	fmt.Fprint(w, strings.Repeat("x", 999))
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func busy(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

func TestRetries(t *testing.T) {
	for want, fault := range map[string]http.HandlerFunc{"broke off": cutShort, "dropped": drop, "HTTP 503": busy} {
		var recovered atomic.Bool
		base, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !recovered.Swap(true) {
				fault(w, r)
				return
			}
			w.Header().Set("Content-Encoding", "gzip") // must not be decoded
			fmt.Fprint(w, upstreamText)
		})
		wantFetch(t, fetcher(t), pinned(base), upstream, upstreamText)
		base, _ = serve(t, fault)
		_ = wantFailure(t, fetcher(t), pinned(base), want, "tried 3 times")
	}
}

func TestStall(t *testing.T) {
	base, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		cutShort(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	f := fetcher(t)
	f.client.Limits.Stall = 20 * time.Millisecond
	_ = wantFailure(t, f, pinned(base), "stalled")
}

func TestSilentHostIsWaitedForOnce(t *testing.T) {
	base, requests := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	f := fetcher(t)
	f.Mirror, f.client.Limits.Answer = base, 50*time.Millisecond
	_ = wantFailure(t, f, pinned(base), "no answer within")
	if requests.Load() > 1 {
		t.Errorf("asked %d times", requests.Load())
	}
}

func TestWhatIsNoTarballIsPassedOver(t *testing.T) {
	good, _ := serve(t, answer(upstreamText))
	for _, c := range []struct {
		want    string
		handler http.HandlerFunc
	}{
		{"web page", answer("<!DOCTYPE html><title>Log in</title>")},
		{"limit of 1 MiB", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "2000000") }},
		{"limit of 1 MiB", func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 1<<16))
			}
		}},
	} {
		f := fetcher(t)
		f.Mirror, _ = serve(t, c.handler)
		wantFetch(t, f, pinned(good), upstream, upstreamText)
		if !strings.Contains(fmt.Sprint(f.Progress), c.want) {
			t.Errorf("want %q in %s", c.want, f.Progress)
		}
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	guarded := func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+password+r.URL.RawQuery == "secret1secret2token=secret3" {
			fmt.Fprint(w, upstreamText)
		}
	}
	loop := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) }
	for i, handler := range []http.HandlerFunc{guarded, http.NotFound, answer("wrong"), drop, busy, loop} {
		base, _ := serve(t, handler)
		f := fetcher(t)
		f.Origins, f.Mirror = []string{mirror}, strings.Replace(base, "//", "//secret1:secret2@", 1)+"?token=secret3"
		_, err := f.Fetch(t.Context(), pinned(base))
		if said := fmt.Sprint(err, f.Progress); (err == nil) != (i == 0) || strings.Contains(said, "secret") || !strings.Contains(said, base) {
			t.Errorf("server %d: %s", i, said)
		}
	}
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	base, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		cutShort(w, r)
		cancel()
	})
	if _, err := fetcher(t).Fetch(ctx, pinned(base)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFullDisk(t *testing.T) {
	base, requests := serve(t, answer(upstreamText))
	f := fetcher(t)
	must(t, os.Symlink("/dev/full", filepath.Join(f.Dir, sum(upstreamText)+".part")))
	_ = wantFailure(t, f, pinned(base), "cannot write to the download cache", "no space left")
	if requests.Load() != 1 {
		t.Errorf("asked %d times", requests.Load())
	}
}
