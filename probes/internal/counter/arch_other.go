//go:build !(amd64 || 386 || arm64 || riscv64 || ppc64 || ppc64le || s390x)

package counter

import "time"

// Where we have no assembly, the counter is the kernel's clock, which is what the stacks fall back on too.
const name, cyclesName = "clock_gettime", ""

var start = time.Now()

func read() uint64                          { return uint64(time.Since(start)) }
func readCycles() uint64                    { return 0 }
func declared() (hz int64, invariant *bool) { return int64(time.Second), new(true) }
