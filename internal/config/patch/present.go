package patch

import (
	"cmp"
	"io/fs"
	"slices"
)

// Files lists the paths that the patch may read or write.
func (p *Patch) Files() (names []string) {
	for _, d := range slices.Concat(p.diffs, p.whole) {
		names = append(names, cmp.Or(d.OldName, d.NewName), cmp.Or(d.NewName, d.OldName))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IsIn reports whether base holds all that the patch would leave, wherever in each file.
func (p *Patch) IsIn(base fs.FS) bool {
	tree := overlay{base, map[string]Change{}}
	return !slices.ContainsFunc(p.diffsFor(tree), func(d fileDiff) bool { return !tree.holds(d) })
}

func (o overlay) holds(d fileDiff) bool {
	if d.IsDelete || d.IsRename {
		if old, err := o.read(d.OldName); err != nil || !old.Deleted || d.IsDelete {
			return err == nil && old.Deleted
		}
	}
	file, err := o.read(d.NewName)
	if err != nil || file.Deleted {
		return false
	}
	lines, floor := plainLines(file.Content), 0
	for _, h := range d.hunks {
		found := h.search(lines, h.after, floor, exactly)
		switch {
		case len(found) > 0:
			floor = found[0]
		case len(h.after) > 0 || len(h.search(lines, h.before, 0, exactly)) > 0:
			return false
		}
	}
	return true
}
