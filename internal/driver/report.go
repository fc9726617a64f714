package driver

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Runs reads the named runs, or else all that are stored.
func (d *Driver) Runs(names []string) ([]*runs.Run, error) {
	store := runs.StoreOf(d.Home)
	if len(names) > 0 {
		return store.Find(names)
	}
	return store.All(func(err error) { d.say("left out: %v", err) }), nil
}

// OfCommit keeps an old result from being posted for a new commit. Failing runs of that very commit, it takes
// those of the data's HEAD, which a pull request calls by another hash, and those whose commit is not known.
func (d *Driver) OfCommit(ctx context.Context, all []*runs.Run, to github.Commit) ([]*runs.Run, error) {
	head := d.commit(ctx)
	for _, commits := range [][]string{{cmp.Or(to.SHA, os.Getenv("GITHUB_SHA"), head)}, {head, ""}} {
		kept := slices.DeleteFunc(slices.Clone(all), func(r *runs.Run) bool { return len(r.Cells) == 0 || !slices.Contains(commits, r.Commit) })
		if len(kept) > 0 {
			return kept, nil
		}
	}
	return nil, usage.Errorf("no stored run has cells of this commit; run them again, or name the runs to post, as in mpiport report last --github-status")
}

// Statuses says where commit statuses go. What is empty comes from the variables of GitHub Actions.
type Statuses struct {
	github.Commit
	GitHub github.Options
}

var fullHash = regexp.MustCompile(`^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$`)

func (d *Driver) commitFor(ctx context.Context, to github.Commit) (github.Commit, error) {
	server, run := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_RUN_ID")
	if to.Link == "" && server != "" && run != "" {
		to.Link = server + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
	}
	if to.Repository = cmp.Or(to.Repository, os.Getenv("GITHUB_REPOSITORY")); !recipe.IsRepository(to.Repository) {
		return to, usage.Errorf("say whose commit it is with --repo OWNER/NAME, or GITHUB_REPOSITORY; %q is no such name", to.Repository)
	}
	if to.SHA = cmp.Or(to.SHA, os.Getenv("GITHUB_SHA"), d.commit(ctx)); !fullHash.MatchString(to.SHA) {
		return to, usage.Errorf("name the commit by its whole hash, as git rev-parse HEAD prints it, with --commit or GITHUB_SHA; %q is none", to.SHA)
	}
	return to, nil
}

// PostStatuses posts one for each cell, and goes on past one that is refused.
func (d *Driver) PostStatuses(ctx context.Context, s *summary.Summary, req Statuses) error {
	client, err := github.New(req.GitHub, d.Progress)
	if err != nil {
		return err
	}
	if err := client.CheckToken(); err != nil {
		return err
	}
	to, err := d.commitFor(ctx, req.Commit)
	if err != nil {
		return err
	}
	var (
		posted, refused int
		firstErr        error
	)
	statuses, skipped := s.Statuses()
	for _, name := range skipped {
		d.say("%s gets no status, as GitHub has none for a skip", name)
	}
	for _, status := range statuses {
		if err := client.Post(ctx, to, status); err != nil {
			refused, firstErr = refused+1, cmp.Or(firstErr, err)
		} else {
			posted++
		}
	}
	if firstErr != nil {
		return fmt.Errorf("%d of %d statuses were not posted: %w", refused, posted+refused, firstErr)
	}
	d.say("statuses posted on %s of %s: %d", to.SHA[:12], to.Repository, posted)
	return nil
}
