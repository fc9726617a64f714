package driver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/build/worktree"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// WorkTree is the report of patch edit.
type WorkTree struct {
	Schema int `json:"schema"`
	worktree.Cell
	Path    string   `json:"path"`
	Patches []string `json:"patches"`
	Unsaved []string `json:"unsaved"`
}

// WriteText prints the path alone, for cd.
func (t WorkTree) WriteText(w io.Writer) error {
	_, err := fmt.Fprintln(w, t.Path)
	return err
}

// EditPatches makes a cell's work tree, or brings its patches up to date. Only discard loses edits.
func (d *Driver) EditPatches(ctx context.Context, cells Cells, discard bool) (WorkTree, error) {
	cells.Platform = cmp.Or(cells.Platform, "native")
	jobs, err := d.resolve(ctx, cells, On{})
	if err != nil {
		return WorkTree{}, err
	}
	p := jobs[0].plan
	if len(jobs) > 1 {
		return WorkTree{}, usage.Errorf("a work tree holds one stack; name it, as with --stack %s", p.Recipe.Name)
	}
	if p.Unsupported != nil {
		return WorkTree{}, usage.Errorf("%s is unsupported on %s (%s): %s", p.Title(), p.Platform.Name, p.Unsupported.From, p.Unsupported.Why)
	}
	t := worktree.Of(d.Home, worktree.Cell{Platform: p.Platform.Name, Stack: p.Recipe.Name, Version: p.Release.Version.String()})
	release, err := d.lockWorkTree(ctx, t)
	if err != nil {
		return WorkTree{}, err
	}
	defer release()
	var listed []worktree.Applied
	for _, patch := range p.Patches {
		listed = append(listed, worktree.Applied{Name: patch.Name, Path: d.Catalog.PatchPath(patch.Name), Text: []byte(patch.Header + patch.Diff)})
	}
	wanted := t.WithUnlisted(listed, p.Values(result.ChoiceLeftOut))
	if err := d.fillWorkTree(ctx, t, p, discard); err != nil {
		return WorkTree{}, err
	}
	t.Data = cmp.Or(d.Catalog.Top(), t.Data)
	if err := t.Repatch(wanted); err != nil {
		return WorkTree{}, err
	}
	edits, err := t.Edits()
	r := WorkTree{Schema: result.Schema, Cell: t.Cell, Path: t.Dir(), Patches: []string{}, Unsaved: edits.Unsaved()}
	for _, applied := range t.Patches {
		if r.Patches = append(r.Patches, applied.Name); applied.Unlisted {
			d.say("%s is in the tree, but no build of this cell has it until it is listed", applied.Name)
		}
	}
	if len(r.Unsaved) > 0 {
		d.say("the unsaved edits are kept: %s", worktree.Few(r.Unsaved))
	}
	d.say("%s for %s, patches applied: %d. Edit it, then run: mpiport patch save NAME --why REASON", p.Title(), p.Platform.Name, len(r.Patches))
	return r, err
}

func (d *Driver) lockWorkTree(ctx context.Context, t *worktree.Tree) (release func(), err error) {
	return t.Lock(ctx, func() { d.say("waiting for another run that uses %s", t.Dir()) })
}

// fillWorkTree keeps a tree that was made from either of the release's tarballs.
func (d *Driver) fillWorkTree(ctx context.Context, t *worktree.Tree, p *plan.Plan, discard bool) error {
	key := func(sum string) string {
		return inputs.Set{"source": {sum}, "preparation": p.Values(result.ChoicePrepare)}.Hash()
	}
	if !discard && slices.Contains([]string{key(p.Release.SHA256), key(p.Release.Distro.SHA256)}, t.Source) {
		return nil
	}
	shared, err := d.useHome(ctx)
	if err != nil {
		return err
	}
	defer shared.Release()
	tarball, err := d.tarballOf(ctx, p)
	if err != nil {
		return err
	}
	return t.Fill(key(tarball.SHA256), discard, func(dir string) error { return d.unpackPrepared(ctx, p, tarball, dir) })
}

// unpackPrepared fills dir with the files that a build applies the patches to.
func (d *Driver) unpackPrepared(ctx context.Context, p *plan.Plan, tarball source.File, dir string) error {
	d.say("unpacking %s", tarball.Name)
	if err := archive.Unpack(ctx, tarball.Path, dir); err != nil {
		return err
	}
	for _, rule := range p.Prepares {
		if _, err := os.Stat(filepath.Join(dir, rule.Creates)); err == nil {
			continue
		}
		d.say("preparing it: %s", shellescape.QuoteCommand(rule.Run))
		cmd := exec.CommandContext(ctx, rule.Run[0], rule.Run[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, d.Progress, d.Progress
		cmd.Env, _ = build.Environment(p.Toolchain)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("the prepare rule at %s failed: %w", rule.Pos, err)
		}
	}
	return nil
}
