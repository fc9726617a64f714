// Package download fetches a file from a URL or a path, with retries, limits and a checksum.
package download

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
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
)

// Client downloads files. Its zero value is ready, and goroutines may share it.
type Client struct {
	// Limits is nil for the defaults.
	Limits *Limits
	// unreachable maps a host to its error, so that it is waited for only once.
	unreachable sync.Map
}

// Limits bound a download.
type Limits struct {
	Bytes    int64
	Attempts int
	// Connect bounds the name lookup and connection; Answer bounds all up to the
	// response's header; Stall bounds a silence in its body.
	Connect, Answer, Stall time.Duration
	// Pause comes before the second attempt, and then doubles.
	Pause time.Duration
}

var defaultLimits = Limits{Bytes: 2 << 30, Attempts: 4,
	Connect: 4 * time.Second, Answer: 10 * time.Second, Stall: 20 * time.Second, Pause: 500 * time.Millisecond}

// Request is one file at one address.
type Request struct {
	// Name is what progress lines call the file.
	Name string
	URL  *url.URL
	// SHA256 is empty where the sum is not known yet.
	SHA256   string
	Proxy    func(*http.Request) (*url.URL, error)
	Progress io.Writer
}

func (r Request) say(format string, args ...any) {
	if r.Progress != nil {
		fmt.Fprintf(r.Progress, format+"\n", args...)
	}
}

// ErrAbsent says that the address holds no such file.
var ErrAbsent = errors.New("not there")

// transient marks a failure that another attempt may not meet.
type transient struct{ error }

// WriteError is a failure on this side, which no other address would cure.
type WriteError struct{ Err error }

func (e WriteError) Error() string { return "cannot write to the download cache: " + e.Err.Error() }
func (e WriteError) Unwrap() error { return e.Err }

func (c *Client) limit() *Limits { return cmp.Or(c.Limits, &defaultLimits) }

// Fetch leaves the file in part, verified unless it has no sum yet.
func (c *Client) Fetch(ctx context.Context, r Request, part string) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, r, part)
		if !errors.As(err, new(transient)) || ctx.Err() != nil {
			return err
		}
		if attempt == c.limit().Attempts {
			return fmt.Errorf("%w (tried %d times)", err, attempt)
		}
		r.say("%s: %s: %v; trying again", r.Name, Show(r.URL), err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(c.limit().Pause << (attempt - 1)):
		}
	}
}

// open returns the request's content and its size, which is negative if unknown.
func (c *Client) open(ctx context.Context, r Request) (io.ReadCloser, int64, error) {
	if r.URL.Scheme != "file" {
		return c.get(ctx, r)
	}
	file, size, err := openFile(r.URL.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrAbsent
	}
	return file, size, err
}

func (c *Client) attempt(ctx context.Context, r Request, part string) error {
	body, size, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	tooLarge := fmt.Errorf("it is past the limit of %d MiB", c.limit().Bytes>>20)
	if size > c.limit().Bytes {
		return tooLarge
	}
	content := bufio.NewReader(io.LimitReader(body, c.limit().Bytes+1))
	head, err := content.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if r.URL.Scheme != "file" && strings.HasPrefix(http.DetectContentType(head), "text/html") {
		return errors.New("it answered with a web page, as a proxy or a login portal does")
	}

	file, err := os.Create(part)
	if err != nil {
		return WriteError{err}
	}
	defer file.Close()
	r.say("%s: fetching %s", r.Name, Show(r.URL))
	meter, sum := newMeter(r.Progress, r.Name, size), sha256.New()
	copied, err := io.Copy(io.MultiWriter(cacheWriter{file}, sum, meter), content)
	meter.Close()
	if err != nil {
		return err
	}
	if copied > c.limit().Bytes {
		return tooLarge
	}
	if got := hex.EncodeToString(sum.Sum(nil)); r.SHA256 != "" && got != r.SHA256 {
		return &SumError{Show(r.URL), got, r.SHA256}
	}
	if err := file.Close(); err != nil {
		return WriteError{err}
	}
	if r.SHA256 != "" {
		r.say("%s: %s, sha256 verified", r.Name, mebibytes(copied))
	}
	return nil
}

type cacheWriter struct{ file *os.File }

func (w cacheWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		err = WriteError{err}
	}
	return n, err
}
