package bisect

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
)

// Commits is a history in a git repository, which is only ever read.
type Commits struct {
	Repository git.Repository
	// gitDir holds the repository's objects.
	gitDir    string
	good, bad Revision
}

// openCommits resolves the ends in the repository at dir.
func openCommits(ctx context.Context, dir, good, bad string) (*Commits, error) {
	c := &Commits{}
	if err := c.open(ctx, dir); err != nil {
		return nil, err
	}
	var err error
	if c.good, err = c.resolve(ctx, "--good", good); err != nil {
		return nil, err
	}
	if c.bad, err = c.resolve(ctx, "--bad", bad); err != nil {
		return nil, err
	}
	base, err := c.Repository.Output(ctx, "merge-base", c.good.ID, c.bad.ID)
	switch {
	case c.good.ID == c.bad.ID:
		return nil, errSameEnds(good, bad)
	case err != nil:
		return nil, usage.Errorf("--good %s and --bad %s have no history in common in %s; if that is a shallow clone, run git fetch --unshallow there", good, bad, dir)
	case base == c.bad.ID, base != c.good.ID && isNewerRelease(good, bad):
		return nil, errGoodIsNewer(good, bad)
	}
	return c, nil
}

// isNewerRelease compares tags on two branches, which history cannot. A short hash may look like a number, but has no dot.
func isNewerRelease(a, b string) bool {
	first, errFirst := version.Parse(a)
	second, errSecond := version.Parse(b)
	return errFirst == nil && errSecond == nil && strings.Contains(a, ".") && strings.Contains(b, ".") && version.Compare(first, second) > 0
}

func (c *Commits) open(ctx context.Context, dir string) error {
	if _, err := exec.LookPath("git"); err != nil {
		return usage.Errorf("--git needs git: %w; install it, or bisect releases with --tarballs", err)
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return usage.Errorf("--git: %w", err)
	}
	c.Repository = git.Repository(dir)
	if c.gitDir, err = c.Repository.Output(ctx, "rev-parse", "--git-common-dir"); err != nil {
		return usage.Errorf("--git %s: %w; name the top directory of a checkout", dir, err)
	}
	if !filepath.IsAbs(c.gitDir) {
		c.gitDir = filepath.Join(dir, c.gitDir)
	}
	if below, _ := c.Repository.Output(ctx, "rev-parse", "--show-prefix"); below != "" {
		return usage.Errorf("--git %s is not a repository, but the directory %s of one; name the top directory of a checkout", dir, below)
	}
	return nil
}

// resolve takes what git does, and 4.0.2 for the tag v4.0.2.
func (c *Commits) resolve(ctx context.Context, flag, name string) (Revision, error) {
	for _, spelling := range []string{name, "v" + name} {
		if id, err := c.Repository.Output(ctx, "rev-parse", "--verify", "--quiet", spelling+"^{commit}"); err == nil && !strings.ContainsAny(id, "^-\n") {
			return c.revision(ctx, id)
		}
	}
	return Revision{}, usage.Errorf("%s: unknown revision %q in %s; name a commit, a tag or a branch that it has", flag, name, c.Repository)
}

func (c *Commits) revision(ctx context.Context, id string) (Revision, error) {
	text, err := c.Repository.Output(ctx, "rev-list", "--max-count=1", "--format=%s", id, "--")
	_, subject, _ := strings.Cut(text, "\n")
	return Revision{id, printable.Line(subject)}, err
}

// Ends implements History.
func (c *Commits) Ends() (good, bad Revision) { return c.good, c.bad }

// Version is what a commit says of itself, or else its nearest tag. from words which; it is empty if neither says.
func (c *Commits) Version(ctx context.Context, r Revision, layout recipe.Git) (v version.Version, from string) {
	if layout.VersionFile != "" {
		text, _ := git.Commit{Repository: c.Repository, ID: r.ID}.ReadFile(ctx, layout.VersionFile) // an old commit may lack it
		if v, stated := layout.VersionIn(text); stated {
			return v, "The commit's " + layout.VersionFile + "."
		}
	}
	tag, _ := c.Repository.Output(ctx, "describe", "--tags", "--abbrev=0", "--match", "*[0-9].[0-9]*", r.ID) // there may be none
	if _, v, named := splitName(tag); named {
		return v, "The commit's nearest tag."
	}
	return v, ""
}
