package counter

const name, cyclesName = "stck", ""

func read() uint64
func readCycles() uint64 { return 0 }

// Bit 51 of the 64-bit TOD clock ticks once a microsecond.
func declared() (hz int64, invariant *bool) { return 4096e6, new(true) }
