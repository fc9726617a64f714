package matrix

import (
	"slices"

	"github.com/mpiport/mpiport/internal/result/runs"
)

// inShard deals the cells out by stack, so that each shard gets its share of the long builds.
func inShard(s runs.Shard, cells []Cell) []Cell {
	if s.Count == 0 {
		return cells
	}
	dealt := slices.SortedStableFunc(slices.Values(cells), byStack)
	return slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool {
		return slices.IndexFunc(dealt, func(other Cell) bool { return other.Name() == c.Name() })%s.Count != s.Index-1
	})
}
