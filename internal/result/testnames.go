package result

import "slices"

// The tests that reports word in a way of their own.
const (
	StartupTest  = "startup"
	FortranTest  = "fortran"
	BarriersTest = "barriers"
	OSUTest      = "osu"
	IMBTest      = "imb"
	UpstreamTest = "upstream"
	// ProgramTest is the user's own program, and is not among TestNames.
	ProgramTest = "program"
)

// DefaultTransport names the stack's own choice of a transport.
const DefaultTransport = "default"

// ConformanceTests lists those whose cases are parts of the standard.
func ConformanceTests() []string {
	return []string{"messages", "buffers", "typemaps", "reductions", "exchanges", "communicators", "windows", "atomics", "files", "clock", "threads", "large"}
}

// TestNames lists the tests that --test takes, in the order in which they run.
func TestNames() []string {
	return slices.Concat(
		[]string{StartupTest, "pingpong", "bandwidth", "ring", "collectives", "datatypes", "onesided", "io"},
		ConformanceTests(),
		[]string{FortranTest, "ordering", BarriersTest, "wireup", "pairs", "soak", OSUTest, IMBTest, UpstreamTest},
	)
}
