package counter

const name, cyclesName = "cntvct_el0", "pmccntr_el0"

func read() uint64
func readCycles() uint64
func frequency() uint64

// The architecture fixes the rate. Firmware writes its value to cntfrq_el0, at times wrongly.
func declared() (hz int64, invariant *bool) { return int64(uint32(frequency())), new(true) }
