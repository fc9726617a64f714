package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/build/srctree"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
)

// Tree is a configured build tree, in which the caller can make the port checks.
type Tree struct {
	Source, Objects string
	// Env is the whole environment of its build.
	Env []string
}

// OpenTree locks the tree in which the install of m was built, if it is still as it was then.
// fresh says that this run has just built it. The error completes a sentence about the install.
func OpenTree(ctx context.Context, h home.Home, p *plan.Plan, slot install.Slot, m install.Manifest, fresh bool) (tree Tree, release func(), err error) {
	root := filepath.Join(h.Scratch, TreeName(p, slot))
	c := &cell{root: root, objects: filepath.Join(root, "objects"), source: srctree.Open(root)}
	if !fsutil.Owned(root) {
		return tree, nil, errors.New("its build tree is gone")
	}
	lock := fsutil.NewLock(root)
	if err := lock.Take(ctx, func() {}); err != nil {
		return tree, nil, err
	}
	if !fresh && !c.isAsBuilt(m) {
		lock.Release()
		return tree, nil, errors.New("its build tree has changed since")
	}
	env, _ := Environment(p.Toolchain)
	return Tree{Source: c.source.Dir, Objects: c.objects, Env: slices.Concat(env, noCcache)}, lock.Release, nil
}

// isAsBuilt relies on every build writing the state before it changes the tree, and the manifest after.
func (c *cell) isAsBuilt(m install.Manifest) bool {
	info, err := os.Stat(c.statePath())
	return err == nil && !info.ModTime().After(m.Built) && c.readState().Configured != "" && c.source.CheckUnedited() == nil
}
