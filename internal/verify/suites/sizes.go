package suites

import (
	"slices"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// sweepSizes lists 0, the powers of two, and the sizes at and either side of each limit.
func sweepSizes(eagerLimits []int) []int {
	sizes := []int{0}
	for size := 1; size <= recipe.MaxMessageBytes; size *= 2 {
		sizes = append(sizes, size)
	}
	return withNeighbours(sizes, eagerLimits)
}

// withNeighbours adds each limit, and the sizes either side of it.
func withNeighbours(sizes, limits []int) []int {
	for _, limit := range limits {
		sizes = append(sizes, limit-1, limit, limit+1)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
