package source

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
)

// MaxDownloadBytes bounds the size of a tarball.
const MaxDownloadBytes = 2 << 30

type limits struct {
	bytes    int64
	attempts int
	// connect bounds the name lookup and connection; answer bounds all up to the
	// response's header; stall bounds a silence in its body.
	connect, answer, stall time.Duration
	// pause comes before the second attempt, and then doubles.
	pause time.Duration
}

var defaultLimits = limits{bytes: MaxDownloadBytes, attempts: 4,
	connect: 4 * time.Second, answer: 10 * time.Second, stall: 20 * time.Second, pause: 500 * time.Millisecond}

var errAbsent = errors.New("not there")

// transient marks a failure that another attempt may not meet.
type transient struct{ error }

// cacheError is a failure on this side, which no other origin would cure.
type cacheError struct{ error }

func (e cacheError) Error() string { return "cannot write to the download cache: " + e.error.Error() }
func (e cacheError) Unwrap() error { return e.error }

func (f *Fetcher) limit() *limits { return cmp.Or(f.limits, &defaultLimits) }

// download leaves the offered tarball in part, verified unless it has no sum yet.
func (f *Fetcher) download(ctx context.Context, name string, o offer, part string) error {
	for attempt := 1; ; attempt++ {
		err := f.attempt(ctx, name, o, part)
		if !errors.As(err, new(transient)) || ctx.Err() != nil {
			return err
		}
		if attempt == f.limit().attempts {
			return fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		f.say("%s: %s: %v; trying again", name, show(o.url), err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(f.limit().pause << (attempt - 1)):
		}
	}
}

// open returns the offer's content and its size, which is negative if unknown.
func (f *Fetcher) open(ctx context.Context, o offer) (io.ReadCloser, int64, error) {
	if o.url.Scheme != "file" {
		return f.get(ctx, o)
	}
	file, size, err := openFile(o.url.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errAbsent
	}
	return file, size, err
}

func (f *Fetcher) attempt(ctx context.Context, name string, o offer, part string) error {
	body, size, err := f.open(ctx, o)
	if err != nil {
		return err
	}
	defer body.Close()
	tooLarge := fmt.Errorf("it is past the limit of %d MiB", f.limit().bytes>>20)
	if size > f.limit().bytes {
		return tooLarge
	}
	content := bufio.NewReader(io.LimitReader(body, f.limit().bytes+1))
	head, err := content.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if o.url.Scheme != "file" && strings.HasPrefix(http.DetectContentType(head), "text/html") {
		return errors.New("it answered with a web page, as a proxy or a login portal does")
	}

	file, err := os.Create(part)
	if err != nil {
		return cacheError{err}
	}
	defer file.Close()
	f.say("%s: fetching %s", name, show(o.url))
	meter, sum := newMeter(f.Progress, name, size), sha256.New()
	copied, err := io.Copy(io.MultiWriter(cacheWriter{file}, sum, meter), content)
	meter.Close()
	if err != nil {
		return err
	}
	if copied > f.limit().bytes {
		return tooLarge
	}
	if got := hex.EncodeToString(sum.Sum(nil)); o.tarball.SHA256 != "" && got != o.tarball.SHA256 {
		return &sumError{show(o.url), got, o.tarball.SHA256}
	}
	if err := file.Close(); err != nil {
		return cacheError{err}
	}
	if o.tarball.SHA256 != "" {
		f.say("%s: %s, sha256 verified", name, mebibytes(copied))
	}
	return nil
}

type cacheWriter struct{ file *os.File }

func (w cacheWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		err = cacheError{err}
	}
	return n, err
}
