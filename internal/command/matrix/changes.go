package matrix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/git"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// changedCells plans the cells with the data as it was at ref, too, and keeps those that differ. When in doubt, it keeps all.
func changedCells(ctx context.Context, w *workspace.Workspace, m Matrix, cells []Cell, ref string) ([]Cell, error) {
	bases, lacking, err := basesOf(ctx, w, ref)
	if err != nil {
		return nil, err
	}
	if lacking != "" {
		w.Say("the repository of %s has no commit %s, so every cell counts as changed", lacking, ref)
		return cells, nil
	}
	if base, inGit := bases[w.Checkout]; inGit {
		file, err := changedCode(ctx, base)
		if file != "" {
			w.Say("%s has changed since %s. It is part of mpiport itself, so every cell counts as changed", file, ref)
		}
		if file != "" || err != nil {
			return cells, err
		}
	}
	scratch, err := os.MkdirTemp("", "mpiport-earlier-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	contents := map[string]fs.FS{}
	for dir, base := range bases {
		snapshot := filepath.Join(scratch, strconv.Itoa(len(contents)))
		contents[dir], err = os.DirFS(snapshot), errors.Join(err, exportData(ctx, base, snapshot))
	}
	earlier := m
	if err == nil {
		earlier.Catalog, err = w.Catalog.With(contents)
	}
	if err != nil {
		w.Say("the data of %s cannot be read, so every cell counts as changed: %v", ref, err)
		return cells, ctx.Err()
	}
	return m.Affected(cells, earlier), nil
}

// basesOf finds, for each directory of the data that is in git, the commit at which its work left ref. lacking is one without ref.
func basesOf(ctx context.Context, w *workspace.Workspace, ref string) (bases map[string]git.Commit, lacking string, err error) {
	bases = map[string]git.Commit{}
	var errs []error
	for _, dir := range w.Catalog.Dirs() {
		repository := git.Repository(dir)
		if _, err := repository.Output(ctx, "rev-parse", "--git-dir"); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", dir, err))
			continue
		}
		id, err := repository.Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
		if err != nil {
			lacking, errs = dir, append(errs, fmt.Errorf("%s has no such commit", dir))
			continue
		}
		// A shallow clone may lack the fork, and then ref itself has to do.
		if fork, err := repository.Output(ctx, "merge-base", id, "HEAD"); err == nil {
			id = fork
		}
		bases[dir] = git.Commit{Repository: repository, ID: id}
	}
	if len(bases) == 0 {
		why := usage.Errorf("--changed-since needs a checkout or a site directory that is in git, with %s fetched", ref)
		return nil, "", errors.Join(append([]error{why}, errs...)...)
	}
	if lacking == "" && len(errs) > 0 {
		w.Say("taken as unchanged: %v", errors.Join(errs...))
	}
	return bases, lacking, nil
}

var notCode = regexp.MustCompile(`_test\.go$|/testdata/|\.md$|^magefile\.go$`)

// changedCode names a changed file of the program or its workflow, whose effect no plan shows.
func changedCode(ctx context.Context, base git.Commit) (string, error) {
	code := []string{"--", ":(glob)*.go", "go.mod", "go.sum", "cmd", "facts", "finding", "internal", "probes", ".github/workflows/matrix.yml"}
	changed, err := base.Repository.Output(ctx, append([]string{"diff", "--name-only", "--relative", "-z", base.ID}, code...)...)
	if err != nil {
		return "", err
	}
	added, err := base.Repository.Output(ctx, append([]string{"ls-files", "--others", "--exclude-standard", "-z"}, code...)...)
	for file := range strings.SplitSeq(changed+added, "\x00") {
		if file != "" && !notCode.MatchString(file) {
			return file, err
		}
	}
	return "", err
}

// exportData writes a directory's data as a commit has it. There may have been none.
func exportData(ctx context.Context, c git.Commit, dir string) error {
	present, err := c.Repository.Output(ctx, slices.Concat([]string{"ls-tree", "--name-only", c.ID, "--"}, catalog.Subdirs)...)
	if err != nil || present == "" {
		return err
	}
	tarball := dir + ".tar"
	if _, err := c.Repository.Output(ctx, slices.Concat([]string{"archive", "--prefix=data/", "--output=" + tarball, c.ID, "--"}, strings.Fields(present))...); err != nil {
		return err
	}
	return archive.Unpack(ctx, tarball, dir)
}
