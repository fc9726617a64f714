package patch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/build/worktree"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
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

// edit makes a cell's work tree, or brings its patches up to date. Only discard loses edits.
func edit(ctx context.Context, w *workspace.Workspace, q pipeline.Query, discard bool) (WorkTree, error) {
	q.Platform = cmp.Or(q.Platform, "native")
	cells, err := pipeline.PlanHere(ctx, w, q)
	if err != nil {
		return WorkTree{}, err
	}
	p := cells[0].Plan
	if len(cells) > 1 {
		return WorkTree{}, usage.Errorf("a work tree holds one stack; name it, as with --stack %s", p.Recipe.Name)
	}
	if p.Unsupported != nil {
		return WorkTree{}, usage.Errorf("%s is unsupported on %s (%s): %s", p.Title(), p.Platform.Name, p.Unsupported.From, p.Unsupported.Why)
	}
	t := worktree.Of(w.Home, worktree.Cell{Platform: p.Platform.Name, Stack: p.Recipe.Name, Version: p.Release.Version.String()})
	release, err := lockWorkTree(ctx, w, t)
	if err != nil {
		return WorkTree{}, err
	}
	defer release()
	var listed []worktree.Applied
	for _, patch := range p.Patches {
		listed = append(listed, worktree.Applied{Name: patch.Name, Path: w.Catalog.PatchPath(patch.Name), Text: []byte(patch.Header + patch.Diff)})
	}
	wanted := t.WithUnlisted(listed, p.Values(result.ChoiceLeftOut))
	if err := fillWorkTree(ctx, w, t, p, discard); err != nil {
		return WorkTree{}, err
	}
	t.Data = cmp.Or(w.Catalog.Top(), t.Data)
	if err := t.Repatch(wanted); err != nil {
		return WorkTree{}, err
	}
	edits, err := t.Edits()
	r := WorkTree{Schema: result.Schema, Cell: t.Cell, Path: t.Dir(), Patches: []string{}, Unsaved: edits.Unsaved()}
	for _, applied := range t.Patches {
		if r.Patches = append(r.Patches, applied.Name); applied.Unlisted {
			w.Say("%s is in the tree, but no build of this cell has it until it is listed", applied.Name)
		}
	}
	if len(r.Unsaved) > 0 {
		w.Say("the unsaved edits are kept: %s", worktree.Few(r.Unsaved))
	}
	w.Say("%s for %s, patches applied: %d. Edit it, then run: mpiport patch save NAME --why REASON", p.Title(), p.Platform.Name, len(r.Patches))
	return r, err
}

func lockWorkTree(ctx context.Context, w *workspace.Workspace, t *worktree.Tree) (release func(), err error) {
	return t.Lock(ctx, func() { w.Say("waiting for another run that uses %s", t.Dir()) })
}

// fillWorkTree keeps a tree that was made from either of the release's tarballs.
func fillWorkTree(ctx context.Context, w *workspace.Workspace, t *worktree.Tree, p *plan.Plan, discard bool) error {
	key := func(sum string) string {
		return inputs.Set{"source": {sum}, "preparation": p.Values(result.ChoicePrepare)}.Hash()
	}
	if !discard && slices.Contains([]string{key(p.Release.SHA256), key(p.Release.Distro.SHA256)}, t.Source) {
		return nil
	}
	shared, err := w.UseHome(ctx)
	if err != nil {
		return err
	}
	defer shared.Release()
	tarball, err := w.Tarball(ctx, p.Source())
	if err != nil {
		return err
	}
	return t.Fill(key(tarball.SHA256), discard, func(dir string) error { return unpackPrepared(ctx, w, p, tarball, dir) })
}

// unpackPrepared fills dir with the files that a build applies the patches to.
func unpackPrepared(ctx context.Context, w *workspace.Workspace, p *plan.Plan, tarball source.File, dir string) error {
	w.Say("unpacking %s", tarball.Name)
	if err := archive.Unpack(ctx, tarball.Path, dir); err != nil {
		return err
	}
	for _, rule := range p.Prepares {
		if _, err := os.Stat(filepath.Join(dir, rule.Creates)); err == nil {
			continue
		}
		w.Say("preparing it: %s", shellescape.QuoteCommand(rule.Run))
		cmd := process.Command{Args: rule.Run, Dir: dir, Stdout: w.Progress, Stderr: w.Progress}
		cmd.Env, _ = build.Environment(p.Toolchain)
		if err := cmd.Run(ctx); err != nil {
			return fmt.Errorf("the prepare rule at %s failed: %w", rule.Pos, err)
		}
	}
	return nil
}
