package github

import (
	"context"
	"strings"

	api "github.com/google/go-github/v60/github"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// State is a commit status's.
type State string

// The states that end a check.
const (
	Success State = "success"
	Failure State = "failure"
	Error   State = "error"
)

// GitHub refuses a status with longer texts.
const maxDescription, maxContext = 140, 255

// Status is one line under a commit. A later one of the same Context replaces it, so posting twice does no harm.
type Status struct {
	Context     string `json:"context"`
	State       State  `json:"state"`
	Description string `json:"description"`
}

// Commit is where statuses go. Link, if set, is where they lead.
type Commit struct{ Repository, SHA, Link string }

// CheckToken refuses to go on without one.
func (c *Client) CheckToken() error {
	if c.options.Token.secret == "" {
		return usage.Errorf("posting a status needs a token; set GITHUB_TOKEN to one that may write the repository's statuses")
	}
	return nil
}

// Post sets a status.
func (c *Client) Post(ctx context.Context, to Commit, s Status) error {
	owner, name, _ := strings.Cut(to.Repository, "/")
	status := &api.RepoStatus{State: new(string(s.State)), Context: new(c.fit(s.Context, maxContext)), Description: new(c.fit(s.Description, maxDescription))}
	if to.Link != "" {
		status.TargetURL = &to.Link
	}
	return c.call(ctx, func() (*api.Response, error) {
		_, response, err := c.api.Repositories.CreateStatus(ctx, owner, name, to.SHA, status)
		return response, err
	})
}

// fit also drops the characters of four bytes, which GitHub does not store there.
func (c *Client) fit(text string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if r > 0xffff {
			return -1
		}
		return r
	}, c.options.Token.Hide(text)))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
