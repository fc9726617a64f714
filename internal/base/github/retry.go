package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v60/github"

	"github.com/mpiport/mpiport/internal/base/printable"
)

const (
	attempts = 4
	// secondaryPause is what GitHub asks for when a limit names no time. It doubles, as does the pause after a fault.
	secondaryPause = time.Minute
	faultPause     = time.Second
)

// call makes a request, and again after a rate limit or a passing fault. Its error holds no token.
func (c *Client) call(ctx context.Context, request func() (*api.Response, error)) error {
	for attempt := 1; c.givenUp == nil; attempt++ {
		response, err := request()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		pause, limited := limitOf(response, err, attempt)
		switch {
		case limited && (attempt == attempts || c.waited+pause > c.options.Wait):
			c.givenUp = c.limitError(pause)
			continue
		case limited:
			c.waited += pause
			fmt.Fprintf(c.progress, "%s limits the rate of requests; waiting %v\n", c.root.Host, pause.Round(time.Second))
		case response != nil && response.StatusCode < http.StatusInternalServerError && !brokeOff(err):
			return c.explain(response, err)
		case attempt == attempts && response != nil: // the fault may be this request's alone
			return c.explain(response, err)
		case attempt == attempts || cannotConnect(err):
			c.givenUp = c.explain(response, err)
			continue
		default:
			pause = faultPause << (attempt - 1)
		}
		// go-github would hold a secondary limit against us until the primary's reset, up to an hour away.
		c.connect()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-c.sleep(pause):
		}
	}
	return c.givenUp
}

// limitOf reads the headers, as go-github knows neither a 429 nor every wording of a secondary limit.
func limitOf(response *api.Response, err error, attempt int) (pause time.Duration, limited bool) {
	if response == nil || response.Response == nil || response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	var pauses []time.Duration
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		pauses = append(pauses, time.Duration(seconds)*time.Second)
	}
	if rate := response.Rate; rate.Remaining == 0 && !rate.Reset.IsZero() {
		pauses = append(pauses, time.Until(rate.Reset.Time)+time.Second)
	}
	for _, asked := range pauses {
		pause = max(pause, asked, time.Second)
	}
	if pause > 0 {
		return pause, true
	}
	limited = errors.As(err, new(*api.AbuseRateLimitError)) || response.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit")
	return secondaryPause << (attempt - 1), limited
}

func brokeOff(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(net.Error))
}

func cannotConnect(err error) bool {
	failed, is := errors.AsType[*net.OpError](err)
	return is && (failed.Op == "dial" || failed.Op == "proxyconnect")
}

func (c *Client) limitError(pause time.Duration) error {
	fix := "try again then, or allow a longer --wait"
	if c.options.Token.secret == "" {
		fix += "; a token in GITHUB_TOKEN raises the limit"
	}
	return fmt.Errorf("the rate limit of %s lasts until %s UTC; %s", c.root.Host, time.Now().Add(pause).UTC().Format(time.TimeOnly), fix)
}

var fixes = map[int]string{
	http.StatusUnauthorized: "; renew the token in GITHUB_TOKEN or GH_TOKEN",
	http.StatusForbidden:    "; the token may lack a permission, such as statuses: write",
	http.StatusNotFound:     "; check the repository's name, the server's address, and that the token may see it",
}

func (c *Client) explain(response *api.Response, err error) error {
	text := "cannot be reached: " + err.Error()
	if failed, is := errors.AsType[net.Error](err); is && failed.Timeout() {
		text = fmt.Sprintf("gave no answer within %v; --timeout allows longer", c.options.Timeout)
	} else if failed, is := errors.AsType[*url.Error](err); is {
		text = "cannot be reached: " + failed.Err.Error()
	} else if refusal, is := errors.AsType[*api.ErrorResponse](err); is {
		text = fmt.Sprintf("answered %d %s", response.StatusCode, refusal.Message)
		for _, detail := range refusal.Errors {
			text += ": " + detail.Message
		}
		text = strings.TrimSpace(text) + fixes[response.StatusCode]
	} else if response != nil {
		text = "did not answer as GitHub's API does (" + err.Error() + "); check the server's address"
	}
	return errors.New(c.root.Host + " " + printable.Line(c.options.Token.Hide(text)))
}
