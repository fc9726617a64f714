//go:build amd64 || 386

// Package x86 asks the CPU itself, since /proc/cpuinfo describes an emulator's host.
package x86

// Registers is an answer of the CPUID instruction.
type Registers struct{ A, B, C, D uint32 }

func cpuid(leaf, subleaf uint32) (a, b, c, d uint32)

// SavedState is XCR0, the register sets that the kernel saves. It traps without OSXSAVE.
func SavedState() uint32

// Leaf is all zero where the CPU has no such leaf.
func Leaf(leaf uint32) (r Registers) {
	base := leaf & 0xffff0000
	if highest, _, _, _ := cpuid(base, 0); leaf <= highest && highest&0xffff0000 == base {
		r.A, r.B, r.C, r.D = cpuid(leaf, 0)
	}
	return r
}
