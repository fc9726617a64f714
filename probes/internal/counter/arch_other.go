//go:build !(amd64 || 386 || arm64 || riscv64 || ppc64le || s390x)

package counter

// With no name, the counter is reported as unknown and nothing below is called.
const name, cyclesName = "", ""

func read() uint64                          { return 0 }
func readCycles() uint64                    { return 0 }
func declared() (hz int64, invariant *bool) { return 0, nil }
