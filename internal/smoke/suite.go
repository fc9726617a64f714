package smoke

// testKind describes one of the tests in programs/.
type testKind struct {
	name string
	// sweep marks the point-to-point tests, which try every size from both kinds of buffer.
	sweep bool
}

const (
	startupTest = "startup"
	programTest = "program"
)

// suite lists the tests in the order in which they run.
var suite = []testKind{
	{name: startupTest},
	{name: "pingpong", sweep: true},
	{name: "bandwidth", sweep: true},
	{name: "ring", sweep: true},
	{name: "collectives"},
	{name: "datatypes"},
	{name: "onesided"},
	{name: "io"},
}

// TestNames lists the tests in the order in which they run.
func TestNames() []string {
	names := make([]string, len(suite))
	for i, test := range suite {
		names[i] = test.name
	}
	return names
}
