package suites

import (
	"slices"
	"testing"
)

func TestSweepSizes(t *testing.T) {
	sizes := sweepSizes([]int{4, 100})
	if !slices.Equal(sizes[:14], []int{0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 99, 100, 101, 128}) || len(sizes) != 29 || sizes[28] != 4<<20 {
		t.Error(sizes)
	}
}
