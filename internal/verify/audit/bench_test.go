package audit

import (
	"os"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// BenchmarkTree audits the source tree that MPIPORT_BENCH_TREE names.
func BenchmarkTree(b *testing.B) {
	dir := os.Getenv("MPIPORT_BENCH_TREE")
	if dir == "" {
		testenv.Lacks(b, "MPIPORT_BENCH_TREE names no unpacked source tree")
	}
	for b.Loop() {
		if _, err := Run(b.Context(), Request{Target: aarch64, Dir: dir}); err != nil {
			b.Fatal(err)
		}
	}
}
