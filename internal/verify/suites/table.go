// Package suites holds the tests of an MPI: their programs, their table, and the judging of their output.
// A new test is a C file below programs/ and an entry in the table.
package suites

import (
	"context"
	"slices"

	"github.com/mpiport/mpiport/internal/result"
)

// test is an entry of the table.
//
// Most tests are a C function test_NAME, where a hyphen in the name becomes an underscore, in a file below programs/.
// It reports through smoke.h. Unless its entry says otherwise, it gets a job of its own over each transport.
type test struct {
	name string
	// basic tests run when none is named, and share one job for each transport.
	basic bool
	// alsoDefault says when another test runs without being named.
	alsoDefault func(*Runner) bool
	// skip returns why it cannot run here, or "". Like ranks and run, it is not for basic tests.
	skip func(*Runner) string
	// mixed tests can run in a job across two installs.
	mixed bool

	// ranks is the size of its job, spread over as many hosts as share it evenly. Zero leaves that to --nodes and --ppn.
	ranks int
	// pair tests involve only the first and the last rank.
	pair bool
	// sweep tests try every size from both kinds of buffer.
	sweep bool
	// counters says that it sends enough for the hosts' counters to show what carried it, as every sweep does.
	counters bool
	// sizes replaces sweepSizes.
	sizes func(eagerLimits []int) []int

	// parts makes it a conformance test. Each is a PART(name, part) in programs/conformance, and a case of its own.
	// They share a job over the first transport, but for a test that has ranks, and those must come last.
	parts []string
	// everyTransport runs the parts over the other transports too, as naming the test does.
	everyTransport bool
	// threads asks for MPI_THREAD_MULTIPLE.
	threads bool

	// run replaces the job over each transport.
	run func(context.Context, *Runner, test) ([]Case, error)
	// prepare is for a test that is no such C function. It is called once, and returns nil to leave a default test out.
	prepare func(context.Context, *Runner, test) (runFunc, error)
}

// runFunc runs one round of a test that has jobs of its own.
type runFunc func(context.Context) ([]Case, error)

const orderingTest = "ordering"

// table lists the tests in the order in which they run.
var table = []test{
	{name: result.StartupTest, basic: true, mixed: true},
	{name: "pingpong", basic: true, mixed: true, sweep: true, pair: true},
	{name: "bandwidth", basic: true, mixed: true, sweep: true, pair: true},
	{name: "ring", basic: true, mixed: true, sweep: true},
	{name: "collectives", basic: true, mixed: true},
	{name: "datatypes", basic: true, mixed: true, pair: true},
	{name: "onesided", basic: true, mixed: true, pair: true},
	{name: "io", basic: true, mixed: true},
	{name: "messages", alsoDefault: onEveryInstall, everyTransport: true, parts: partsIn("messages")},
	{name: "buffers", alsoDefault: onEveryInstall, parts: partsIn("buffers")},
	{name: "typemaps", alsoDefault: onEveryInstall, parts: partsIn("typemaps")},
	{name: "reductions", alsoDefault: onEveryInstall, parts: partsIn("reductions")},
	{name: "exchanges", alsoDefault: onEveryInstall, parts: partsIn("exchanges")},
	{name: "communicators", alsoDefault: onEveryInstall, parts: partsIn("communicators")},
	{name: "windows", alsoDefault: onEveryInstall, parts: partsIn("windows")},
	{name: "atomics", alsoDefault: onEveryInstall, parts: partsIn("atomics")},
	{name: "files", alsoDefault: onEveryInstall, parts: partsIn("files")},
	{name: "clock", alsoDefault: onEveryInstall, parts: partsIn("clock")},
	{name: "threads", alsoDefault: onEveryInstall, ranks: 2, threads: true, parts: partsIn("threads")},
	{name: "large", ranks: 2, parts: partsIn("large")},
	{name: result.FortranTest, alsoDefault: onEveryInstall, prepare: prepareFortran},
	{name: orderingTest, alsoDefault: hasSeveralCoreTypes, ranks: 2, pair: true, counters: true, sizes: orderingSizes, run: runOrdering},
	{name: result.BarriersTest, prepare: prepareBarriers},
	{name: "wireup", mixed: true, run: runWireup},
	{name: "pairs", skip: skipOneHost, run: runPairs},
	{name: "soak", mixed: true, run: runSoak},
	{name: result.OSUTest, prepare: prepareBenchmarks},
	{name: result.IMBTest, prepare: prepareBenchmarks},
	{name: result.UpstreamTest, prepare: prepareUpstream},
}

func onEveryInstall(*Runner) bool { return true }

func namesOf(tests []test, keep func(test) bool) []string {
	var names []string
	for _, t := range tests {
		if keep(t) {
			names = append(names, t.name)
		}
	}
	return names
}

// Names lists the tests that --test takes, in the order in which they run.
func Names() []string { return namesOf(table, func(test) bool { return true }) }

// Defaults lists the basic tests. Prepare adds the other defaults, which a mixed job does not run.
func Defaults() []string { return namesOf(table, func(t test) bool { return t.basic }) }

// RunsMixed reports whether a test can run in a job across two installs.
func RunsMixed(name string) bool { return lookup(name).mixed }

// IsSweep reports whether the sizes that a test reports are those of its messages.
func IsSweep(name string) bool { return lookup(name).sweep }

// lookup returns the zero test for an unknown name.
func lookup(name string) test {
	if i := slices.IndexFunc(table, func(t test) bool { return t.name == name }); i >= 0 {
		return table[i]
	}
	return test{}
}
