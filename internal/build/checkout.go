package build

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build/checkout"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
)

// A user's checkout is copied into the tree once. What differs from that copy later counts as a patch's edits do.

// copied is the checkout as it was when the tree was filled.
type copied struct {
	Schema int `json:"schema"`
	// Key is the tree's, and Frame stands for all that only a new copy can change.
	Key   string                   `json:"key"`
	Frame string                   `json:"frame"`
	Files map[string]checkout.File `json:"files"`
}

const copiedSchema = 1

// ReadCheckout takes stock of a user's directory. The home and the prefix are no part of it, should they lie there.
func ReadCheckout(ctx context.Context, h home.Home, dir, prefix string) (*checkout.Snapshot, error) {
	ours := []string{home.Physical(h.Root), home.Physical(h.Scratch)}
	foreign := func(file string) bool {
		beside := filepath.Dir(file) == filepath.Dir(prefix) && strings.HasPrefix(strings.TrimPrefix(filepath.Base(file), ".")+".", filepath.Base(prefix)+".")
		return beside || slices.Contains(ours, file)
	}
	memo := filepath.Join(h.Cache(), "checkouts", inputs.Set{"directory": {dir}}.Hash()+".json")
	snapshot, err := checkout.Take(ctx, dir, memo, foreign)
	if errors.Is(err, os.ErrPermission) {
		err = usage.Errorf("--source: %w", err)
	}
	return snapshot, err
}

func (c *cell) readCheckout(ctx context.Context) (err error) {
	if dir := c.plan.Checkout(); dir != "" && c.checkout == nil {
		c.checkout, err = ReadCheckout(ctx, c.Home, dir, c.slot.Prefix)
	}
	return err
}

// unreleased is the source of a build that is not of a tarball: its line among the install's inputs, and its entry in the manifest.
func (c *cell) unreleased() (input string, entry install.Source, is bool) {
	switch {
	case c.checkout != nil:
		sum := c.checkout.Sum()
		return sum, install.Source{File: c.checkout.Dir, Origin: "checkout", SHA256: strings.TrimPrefix(sum, "sha256:")}, true
	case c.plan.Commit != nil:
		return "commit " + c.plan.Commit.ID, install.Source{File: c.plan.Commit.ID, Origin: "git"}, true
	}
	return "", install.Source{}, false
}

func (c *cell) copyCheckout(ctx context.Context) error {
	if err := c.readCheckout(ctx); err != nil {
		return err
	}
	frame := inputs.Set{
		"preparation": c.plan.Values(result.ChoicePrepare),
		"autogen":     append(c.autogenInputs(), c.plan.Values(result.ChoiceAutogen)...),
		"files": {c.checkout.Digest(func(name string, file checkout.File) bool {
			return file.Link != "" || c.plan.Recipe.Git.IsInput(name) || slices.Contains([]string{"configure", "Makefile.in", "autogen.sh"}, path.Base(name))
		})},
	}.Hash()
	followed, err := c.followCheckout(frame)
	if err == nil && !followed {
		err = c.fillFromCheckout(ctx, frame)
	}
	c.tarball = source.File{SHA256: c.source.Key()}
	return err
}

func (c *cell) copiedPath() string { return filepath.Join(c.root, "checkout.json") }

func (c *cell) followCheckout(frame string) (followed bool, err error) {
	before, err := fsutil.ReadJSON[copied](c.copiedPath())
	if err != nil || before.Schema != copiedSchema || !c.source.Holds(before.Key) || before.Frame != frame {
		return false, nil //nolint:nilerr // the tree is filled again
	}
	changes, err := c.checkout.Since(before.Files)
	if err != nil {
		return false, err
	}
	if c.source.Generated() {
		for name, change := range changes {
			old, err := c.source.Original(name)
			if git := c.plan.Recipe.Git; err != nil || !slices.Equal(git.BlocksIn(old.Content), git.BlocksIn(change.Content)) {
				return false, err
			}
		}
	}
	c.source.Revise(c.checkout.Dir, changes)
	return true, nil
}

func (c *cell) fillFromCheckout(ctx context.Context, frame string) error {
	_, hasConfigure := c.checkout.Files["configure"]
	outdated := c.checkout.Outdated(func(name string) []string {
		if !c.plan.Recipe.Git.IsInput(name) {
			return nil
		}
		return recipe.OutputsOf(name)
	})
	if hasConfigure && outdated != "" {
		c.report.Say("%s is newer than what is made from it", outdated)
	}
	generate := !hasConfigure || outdated != "" || c.plan.PatchesNeedAutogen()
	key := inputs.Set{"frame": {frame}, "files": {c.checkout.Sum()}, "outdated": {outdated}}.Hash()
	if err := c.startLog("unpack"); err != nil {
		return err
	}
	c.note("unpack", c.checkout.Dir+" into "+c.source.Dir)
	return c.fill(srctree.Contents{Key: key, Generated: generate}, func() error {
		if err := c.checkout.Export(ctx, c.source.Dir); err != nil {
			return err
		}
		if err := c.prepare(ctx, c.source.Dir, generate); err != nil {
			return err
		}
		return fsutil.WriteJSON(c.copiedPath(), copied{copiedSchema, key, frame, c.checkout.Files})
	})
}
