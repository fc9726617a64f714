package counter

const name, cyclesName = "rdtime", "rdcycle"

func read() uint64
func readCycles() uint64

// The architecture fixes the rate, and the device tree gives it.
func declared() (hz int64, invariant *bool) { return 0, new(true) }
