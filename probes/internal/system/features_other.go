//go:build !amd64 && !386

package system

// cpuidFeatures is nil, as only x86 has the instruction.
func cpuidFeatures() []string { return nil }
