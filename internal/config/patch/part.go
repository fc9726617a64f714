package patch

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
)

// Target is a file that a patch changes.
type Target struct {
	Name string
	New  bool
	// Diff is the text of the change.
	Diff string
}

func (d fileDiff) target() Target {
	isNew := d.IsNew || len(d.hunks) == 1 && d.hunks[0].OldPosition == 0
	return Target{cmp.Or(d.NewName, d.OldName), isNew, d.String()}
}

// Targets lists the files as patch -p1 names them, where it can.
func (p *Patch) Targets() (targets []Target) {
	for _, d := range p.diffs {
		targets = append(targets, d.target())
	}
	return targets
}

// Part is the patch with only some of its changes to base.
func (p *Patch) Part(base fs.FS, keep func(Target) bool) *Patch {
	part := *p
	part.whole, part.diffs = nil, slices.DeleteFunc(slices.Clone(p.diffsFor(overlay{base: base})), func(d fileDiff) bool { return !keep(d.target()) })
	return &part
}

// Lacking leaves out the patches that do not apply because base has them already.
func Lacking(base fs.FS, patches []*Patch) []*Patch {
	tree := overlay{base, map[string]Change{}}
	return slices.DeleteFunc(slices.Clone(patches), func(p *Patch) bool {
		next := overlay{base, maps.Clone(tree.changes)}
		if next.applyAll(p) != nil {
			return p.IsIn(base)
		}
		tree = next
		return false
	})
}
