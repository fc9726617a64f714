package report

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
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report/summary"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// ofCommit keeps an old result from being posted for a new commit. Failing runs of that very commit, it takes
// those of the data's HEAD, which a pull request calls by another hash, and those whose commit is not known.
func ofCommit(ctx context.Context, w *workspace.Workspace, all []*runs.Run, to github.Commit) ([]*runs.Run, error) {
	head := w.Commit(ctx)
	for _, commits := range [][]string{{cmp.Or(to.SHA, os.Getenv("GITHUB_SHA"), head)}, {head, ""}} {
		kept := slices.DeleteFunc(slices.Clone(all), func(r *runs.Run) bool { return len(r.Cells) == 0 || !slices.Contains(commits, r.Commit) })
		if len(kept) > 0 {
			return kept, nil
		}
	}
	return nil, usage.Errorf("no stored run has cells of this commit; run them again, or name the runs to post, as in mpiport report last --github-status")
}

// statusRequest says where commit statuses go. What is empty comes from the variables of GitHub Actions.
type statusRequest struct {
	github.Commit
	GitHub github.Options
}

var fullHash = regexp.MustCompile(`^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$`)

func commitFor(ctx context.Context, w *workspace.Workspace, to github.Commit) (github.Commit, error) {
	server, run := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_RUN_ID")
	if to.Link == "" && server != "" && run != "" {
		to.Link = server + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
	}
	if to.Repository = cmp.Or(to.Repository, os.Getenv("GITHUB_REPOSITORY")); !recipe.IsRepository(to.Repository) {
		return to, usage.Errorf("say whose commit it is with --repo OWNER/NAME, or GITHUB_REPOSITORY; %q is no such name", to.Repository)
	}
	if to.SHA = cmp.Or(to.SHA, os.Getenv("GITHUB_SHA"), w.Commit(ctx)); !fullHash.MatchString(to.SHA) {
		return to, usage.Errorf("name the commit by its whole hash, as git rev-parse HEAD prints it, with --commit or GITHUB_SHA; %q is none", to.SHA)
	}
	return to, nil
}

// postStatuses posts one for each cell, and goes on past one that is refused.
func postStatuses(ctx context.Context, w *workspace.Workspace, s *summary.Summary, req statusRequest) error {
	client, err := github.New(req.GitHub, w.Progress)
	if err != nil {
		return err
	}
	if err := client.CheckToken(); err != nil {
		return err
	}
	to, err := commitFor(ctx, w, req.Commit)
	if err != nil {
		return err
	}
	var (
		posted, refused int
		firstErr        error
	)
	statuses, skipped := s.Statuses()
	for _, name := range skipped {
		w.Say("%s gets no status, as GitHub has none for a skip", name)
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
	w.Say("statuses posted on %s of %s: %d", to.SHA[:12], to.Repository, posted)
	return nil
}
