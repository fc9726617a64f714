package smoke

import (
	"slices"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// testKind describes a test.
type testKind struct {
	name string
	// sweep marks the point-to-point tests, which try every size from both kinds of buffer.
	sweep bool
	// pair marks those that involve only the first and the last rank.
	pair bool
	// extra marks those that have launches of their own, and are not in the default list.
	extra bool
}

const (
	startupTest = "startup"
	programTest = "program"

	fortranTest  = "fortran"
	orderingTest = "ordering"
	wireupTest   = "wireup"
	pairsTest    = "pairs"
	soakTest     = "soak"
	osuTest      = recipe.OSU
	imbTest      = recipe.IMB
	upstreamTest = "upstream"
)

// suite lists the tests in the order in which they run.
var suite = []testKind{
	{name: startupTest},
	{name: "pingpong", sweep: true, pair: true},
	{name: "bandwidth", sweep: true, pair: true},
	{name: "ring", sweep: true},
	{name: "collectives"},
	{name: "datatypes", pair: true},
	{name: "onesided", pair: true},
	{name: "io"},
	{name: fortranTest, extra: true},
	{name: orderingTest, extra: true},
	{name: wireupTest, extra: true},
	{name: pairsTest, extra: true},
	{name: soakTest, extra: true},
	{name: osuTest, extra: true},
	{name: imbTest, extra: true},
	{name: upstreamTest, extra: true},
}

// DefaultTests lists those that run on every install when none is named.
func DefaultTests() []string {
	var names []string
	for _, test := range suite {
		if !test.extra {
			names = append(names, test.name)
		}
	}
	return names
}

// step is a test from one kind of buffer: a case, before it has a transport.
type step struct {
	testKind
	buffer string
	// seconds is how long a soak lasts.
	seconds float64
}

// argument is how programs/main.c wants the step named.
func (s step) argument() string {
	if s.buffer == "" {
		return s.name
	}
	return s.name + ":" + s.buffer
}

// stepsFor lists what the named tests do over a transport.
func stepsFor(tests []string, transport recipe.Transport) []step {
	var steps []step
	for _, test := range suite {
		switch {
		case test.extra || !slices.Contains(tests, test.name):
		case test.sweep:
			steps = append(steps, step{testKind: test, buffer: "static"}, step{testKind: test, buffer: "heap"})
		case test.name == startupTest || !transport.SweepsOnly:
			steps = append(steps, step{testKind: test})
		}
	}
	return steps
}

// sweepSizes lists 0, the powers of two, and the sizes at and either side of each limit.
func sweepSizes(eagerLimits []int) []int {
	sizes := []int{0}
	for size := 1; size <= recipe.MaxMessageBytes; size *= 2 {
		sizes = append(sizes, size)
	}
	return withNeighbours(sizes, eagerLimits)
}

// withNeighbours adds each limit, and the sizes either side of it.
func withNeighbours(sizes, limits []int) []int {
	for _, limit := range limits {
		sizes = append(sizes, limit-1, limit, limit+1)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
