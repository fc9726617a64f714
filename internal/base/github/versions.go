package github

import (
	"context"
	"fmt"
	"strings"

	api "github.com/google/go-github/v60/github"
)

const perPage, maxPages = 100, 100

// Tag is a tag, or a published release.
type Tag struct {
	Name       string
	Prerelease bool
}

// Releases lists a repository's releases, but for drafts.
func (c *Client) Releases(ctx context.Context, repository string) (tags []Tag, err error) {
	releases, err := everyPage(ctx, c, repository, (*api.RepositoriesService).ListReleases)
	for _, release := range releases {
		if !release.GetDraft() {
			tags = append(tags, Tag{release.GetTagName(), release.GetPrerelease()})
		}
	}
	return tags, err
}

// Tags lists a repository's tags.
func (c *Client) Tags(ctx context.Context, repository string) (tags []Tag, err error) {
	listed, err := everyPage(ctx, c, repository, (*api.RepositoriesService).ListTags)
	for _, tag := range listed {
		tags = append(tags, Tag{Name: tag.GetName()})
	}
	return tags, err
}

type lister[T any] func(*api.RepositoriesService, context.Context, string, string, *api.ListOptions) ([]T, *api.Response, error)

// everyPage reads to the end, as neither list is in the order of versions.
func everyPage[T any](ctx context.Context, c *Client, repository string, list lister[T]) (all []T, err error) {
	owner, name, _ := strings.Cut(repository, "/")
	page := &api.ListOptions{PerPage: perPage}
	for range maxPages {
		err := c.call(ctx, func() (*api.Response, error) {
			items, response, err := list(c.api.Repositories, ctx, owner, name, page)
			if err == nil {
				all, page.Page = append(all, items...), response.NextPage
			}
			return response, err
		})
		if err != nil {
			return nil, err
		}
		if page.Page == 0 {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list of %s goes on past the limit of %d pages", repository, maxPages)
}
