package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

// get sends the request, and returns a body that fails when it stalls.
func (c *Client) get(parent context.Context, r Request) (io.ReadCloser, int64, error) {
	if err, known := c.unreachable.Load(r.URL.Host); known {
		return nil, 0, err.(error)
	}
	limit := c.limit()
	client := http.Client{Transport: &http.Transport{
		Proxy:             r.Proxy,
		DialContext:       (&net.Dialer{Timeout: limit.Connect}).DialContext,
		DisableKeepAlives: true,
		// Some servers label a .tar.gz as gzip-encoded; decoding it would change its sum.
		DisableCompression: true,
	}}
	ctx, cancel := context.WithCancel(parent)
	body := &watchedBody{ctx: ctx, cancel: cancel, stall: limit.Stall, timer: time.AfterFunc(limit.Answer, cancel)}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL.String(), nil)
	if err != nil {
		body.Close()
		return nil, 0, errors.New("it is not a valid URL")
	}
	request.Header.Set("User-Agent", "mpiport")
	response, err := client.Do(request) //nolint:bodyclose // closed through body
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("no answer within %v", limit.Answer)
		}
		body.Close()
		return nil, 0, c.unanswered(parent, r, err)
	}
	body.content = response.Body
	if err := statusError(response.StatusCode); err != nil {
		body.Close()
		return nil, 0, err
	}
	return body, response.ContentLength, nil
}

// unanswered sorts a dropped connection, which is retried, from a host that
// cannot be reached, which is not asked again.
func (c *Client) unanswered(ctx context.Context, r Request, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold credentials
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		return transient{errors.New("the connection was dropped")}
	}
	if ctx.Err() == nil {
		c.unreachable.Store(r.URL.Host, err)
	}
	return err
}

func statusError(code int) error {
	err := fmt.Errorf("HTTP %d %s", code, http.StatusText(code))
	switch {
	case code == http.StatusOK:
		return nil
	case code == http.StatusNotFound, code == http.StatusGone:
		return fmt.Errorf("%w (HTTP %d)", ErrAbsent, code)
	case code >= 500, code == http.StatusRequestTimeout, code == http.StatusTooManyRequests:
		return transient{err}
	}
	return err
}

// watchedBody cancels its request when a read waits too long.
type watchedBody struct {
	content io.ReadCloser
	ctx     context.Context
	cancel  context.CancelFunc
	timer   *time.Timer
	stall   time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.stall)
	n, err := b.content.Read(p)
	b.timer.Stop()
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.ctx.Err() != nil:
		return n, transient{fmt.Errorf("the download stalled for %v", b.stall)}
	}
	return n, transient{fmt.Errorf("the download broke off: %w", err)}
}

func (b *watchedBody) Close() error {
	b.timer.Stop()
	b.cancel()
	if b.content == nil {
		return nil
	}
	return b.content.Close()
}
