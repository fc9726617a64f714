package driver

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/archive"
	"github.com/mpiport/mpiport/internal/catalog"
	"github.com/mpiport/mpiport/internal/matrix"
	"github.com/mpiport/mpiport/internal/source"
	"github.com/mpiport/mpiport/internal/usage"
)

// changedCells plans the cells with the data as it was at ref, too, and keeps those that differ. When in doubt, it keeps all.
func (d *Driver) changedCells(ctx context.Context, m matrix.Matrix, cells []matrix.Cell, ref string) ([]matrix.Cell, error) {
	bases, err := d.bases(ctx, ref)
	if err != nil {
		return nil, err
	}
	if base, inGit := bases[d.Checkout]; inGit {
		file, err := changedCode(ctx, base)
		if file != "" {
			d.say("%s has changed since %s. It is mpiport's own code, so every cell counts as changed", file, ref)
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
		earlier.Catalog, err = d.Catalog.With(contents)
	}
	if err != nil {
		d.say("the data of %s cannot be read, so every cell counts as changed: %v", ref, err)
		return cells, ctx.Err()
	}
	return m.Affected(cells, earlier), nil
}

// bases finds, for each folder of the data that is in git, the commit at which its work left ref.
func (d *Driver) bases(ctx context.Context, ref string) (map[string]source.Commit, error) {
	bases := map[string]source.Commit{}
	var errs []error
	for _, dir := range d.Catalog.Folders() {
		repository := source.Repository(dir)
		id, err := repository.Output(ctx, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
		if err != nil {
			errs = append(errs, usage.Errorf("%s has no commit %s: %w", dir, ref, err))
			continue
		}
		// A shallow clone may lack the fork, and then ref itself has to do.
		if fork, err := repository.Output(ctx, "merge-base", id, "HEAD"); err == nil {
			id = fork
		}
		bases[dir] = source.Commit{Repository: repository, ID: id}
	}
	if len(bases) == 0 {
		why := usage.Errorf("--changed-since needs a checkout or a site folder that is in git, with %s fetched", ref)
		return nil, errors.Join(append([]error{why}, errs...)...)
	}
	for _, err := range errs {
		d.say("taken as unchanged: %v", err)
	}
	return bases, nil
}

var notCode = regexp.MustCompile(`_test\.go$|/testdata/|\.md$|^magefile\.go$`)

// changedCode names a changed file of the program itself. No earlier plan can be had then.
func changedCode(ctx context.Context, base source.Commit) (string, error) {
	code := []string{"--", ":(glob)*.go", "go.mod", "go.sum", "cmd", "facts", "finding", "internal", "probes"}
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

// exportData writes a folder's data as a commit has it. There may have been none.
func exportData(ctx context.Context, c source.Commit, dir string) error {
	present, err := c.Repository.Output(ctx, slices.Concat([]string{"ls-tree", "--name-only", c.ID, "--"}, catalog.Subfolders)...)
	if err != nil || present == "" {
		return err
	}
	tarball := dir + ".tar"
	if _, err := c.Repository.Output(ctx, slices.Concat([]string{"archive", "--prefix=data/", "--output=" + tarball, c.ID, "--"}, strings.Fields(present))...); err != nil {
		return err
	}
	return archive.Unpack(ctx, tarball, dir)
}
