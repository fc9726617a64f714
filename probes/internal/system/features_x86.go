//go:build amd64 || 386

package system

import "github.com/mpiport/mpiport/probes/internal/x86"

// cpuidFeatures spells them as /proc/cpuinfo does. Vector features count only
// where the kernel saves their registers.
func cpuidFeatures() []string {
	basic, extended := x86.Leaf(1), x86.Leaf(7)
	var saved uint32
	if osxsave := basic.C&(1<<27) != 0; osxsave {
		saved = x86.SavedState()
	}
	const ymm, zmm = 0x06, 0xe6
	found := []string{}
	for _, feature := range []struct {
		name                 string
		register, bit, state uint32
	}{
		{"sse2", basic.D, 26, 0}, {"cx16", basic.C, 13, 0}, {"sse4_1", basic.C, 19, 0},
		{"sse4_2", basic.C, 20, 0}, {"popcnt", basic.C, 23, 0}, {"bmi2", extended.B, 8, 0},
		{"avx", basic.C, 28, ymm}, {"fma", basic.C, 12, ymm}, {"avx2", extended.B, 5, ymm},
		{"avx512f", extended.B, 16, zmm}, {"avx512dq", extended.B, 17, zmm},
		{"avx512bw", extended.B, 30, zmm}, {"avx512vl", extended.B, 31, zmm},
	} {
		if feature.register>>feature.bit&1 != 0 && saved&feature.state == feature.state {
			found = append(found, feature.name)
		}
	}
	return found
}
