//go:build ppc64 || ppc64le

package counter

const name, cyclesName = "mftb", ""

func read() uint64
func readCycles() uint64 { return 0 }

// The time base has a fixed rate, which /proc/cpuinfo gives.
func declared() (hz int64, invariant *bool) { return 0, new(true) }
