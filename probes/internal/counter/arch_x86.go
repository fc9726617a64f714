//go:build amd64 || 386

package counter

import "github.com/mpiport/mpiport/probes/internal/x86"

const name, cyclesName = "rdtsc", "rdpmc"

func rdtsc() (low, high uint32)
func rdpmc()

func read() uint64 {
	low, high := rdtsc()
	return uint64(high)<<32 | uint64(low)
}

// readCycles only shows whether the instruction traps: what it counts is perf's choice.
func readCycles() uint64 {
	rdpmc()
	return 0
}

func declared() (hz int64, invariant *bool) {
	invariant = new(x86.Leaf(0x80000007).D&(1<<8) != 0)
	if virtual := x86.Leaf(1).C&(1<<31) != 0; virtual {
		// A hypervisor may scale the counter, so only its own leaf counts.
		return int64(x86.Leaf(0x40000010).A) * 1000, invariant
	}
	if crystal := x86.Leaf(0x15); crystal.A != 0 && crystal.C != 0 {
		return int64(crystal.C) * int64(crystal.B) / int64(crystal.A), invariant
	}
	return int64(x86.Leaf(0x16).A&0xffff) * 1e6, invariant
}
