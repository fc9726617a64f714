package session

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

func setEnv(request Request, name, value string) {
	request.Recipe.Launch = append(request.Recipe.Launch, recipe.Setting{Env: map[string]string{name: value}})
}

// pretendEmulated is this machine, calling itself an emulator.
type pretendEmulated struct{ node.Node }

func (pretendEmulated) Emulated() bool { return true }

// twoCoreTypes shows the ranks a machine whose first usable CPU is unlike the others, and returns that CPU.
func twoCoreTypes(t *testing.T, request Request) int {
	var usable unix.CPUSet
	if err := unix.SchedGetaffinity(0, &usable); err != nil || usable.Count() < 2 {
		testenv.Lacks(t, "ordering needs two CPUs")
	}
	var cpuinfo strings.Builder
	first := none
	for cpu := range 1024 {
		if !usable.IsSet(cpu) {
			continue
		}
		part := "0xd03"
		if first == none {
			first, part = cpu, "0xd07"
		}
		fmt.Fprintf(&cpuinfo, "processor\t: %d\nCPU implementer\t: 0x41\nCPU part\t: %s\n\n", cpu, part)
	}
	setEnv(request, "CPUINFO", filepath.Join(writeFiles(t, map[string]string{"cpuinfo": cpuinfo.String()}), "cpuinfo"))
	return first
}

func TestOrderingCrossesCoreTypesAndNeverPassesEmulated(t *testing.T) {
	t.Parallel()
	request := faulty(t, "none", "ordering")
	first := twoCoreTypes(t, request)
	request.Node = pretendEmulated{request.Node}
	res := run(t, request)
	test := res.Tests[0]
	if res.Passed() || test.Verdict != result.Skip || test.Cases[0].Messages == 0 || size(test.LastGoodBytes) != 32769 {
		t.Fatalf("want traffic and then a skip:\n%s", text(res))
	}
	checkContains(t, test.Reason, "proves nothing about ordering")
	if pair := test.Cases[0].CorePairs[0]; pair.CPUs[0] != first || pair.Types != [2]string{"0x41 0xd07", "0x41 0xd03"} {
		t.Errorf("%+v", pair)
	}
}

func TestOrderingSeesAFaultOfPinnedRanksEvenEmulated(t *testing.T) {
	t.Parallel()
	request := faulty(t, "pinned", "ring", "ordering")
	twoCoreTypes(t, request)
	request.Node = pretendEmulated{request.Node}
	res := run(t, request)
	checkOutcomes(t, res, map[string]want{"ring": {"", 4 << 20, none}, "ordering": {result.Corrupt, 8193, 12288}})
	checkContains(t, text(res), "in traffic between CPUs")
}

func TestWireupCountsTheStartsThatFail(t *testing.T) {
	t.Parallel()
	request := faulty(t, "second-start", "wireup", "pairs")
	request.WireupStarts = 3
	setEnv(request, "STARTS", filepath.Join(t.TempDir(), "starts"))
	opened := must(Open(t.Context(), request))(t)
	res := must(opened.Round(t.Context()))(t)
	checkOutcomes(t, res, map[string]want{"wireup": {result.Launch, none, none}, "pairs": {"", none, none}})
	checkContains(t, text(res), "in 1 of 3 starts", "the job has one host")

	// A round knows nothing of the one before.
	res = must(opened.Round(t.Context()))(t)
	if c := res.Tests[0].Cases[0]; !res.Passed() || c.Runs != 1 || c.Starts != 3 || c.FailedStarts != 0 {
		t.Errorf("%+v\n%s", c, text(res))
	}
}

func TestSoakLastsItsTime(t *testing.T) {
	t.Parallel()
	request := faulty(t, "none", "soak")
	request.SoakTime, request.PerNode = 600*time.Millisecond, 3
	res := run(t, request)
	if c := res.Tests[0].Cases[0]; !res.Passed() || c.Seconds < 0.599 || c.Messages == 0 {
		t.Errorf("%+v\n%s", c, text(res))
	}
}

func TestSoakSeesALateFault(t *testing.T) {
	t.Parallel()
	request := faulty(t, "late", "soak")
	request.SoakTime = time.Hour
	checkOutcomes(t, run(t, request), map[string]want{"soak": {result.Corrupt, none, none}})
}

func TestEachFortranBindingSeesOneWrongBit(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "gfortran")
	res := run(t, faulty(t, "corrupt", "fortran"))
	checkOutcomes(t, res, map[string]want{"fortran": {result.Corrupt, 8, 16384}})
	if len(res.Tests[0].Cases) != 3 {
		t.Errorf("want three bindings:\n%s", text(res))
	}
}

func TestBrokenFortranFailsOnlyWhereItWasRequired(t *testing.T) {
	t.Parallel()
	for _, wrapper := range []string{"bin/mpiexec", "bin/no-such-wrapper"} {
		request := scriptedRequest(t, "", nil)
		for i := range request.Recipe.Layouts {
			request.Recipe.Layouts[i].FortranWrapper = wrapper
		}
		for _, options := range []map[string]string{nil, {"fortran": ""}} {
			request.Install.Options = options
			request.Tests = nil
			defaults := must(Open(t.Context(), request))(t).tests.Tests
			request.Tests = []string{result.FortranTest}
			c := run(t, request).Tests[0]
			if required := options != nil; slices.Contains(defaults, result.FortranTest) != required || (c.Verdict == result.Fail) != required || c.Verdict == result.Pass {
				t.Errorf("%s with %v: runs %q, and gives %+v", wrapper, options, defaults, c.Outcome)
			}
		}
	}
}

func TestBenchmarksGiveFiguresFailOrSkip(t *testing.T) {
	t.Parallel()
	request := debianRequest(t, "mpich", Options{Tests: []string{"osu", "imb"}})
	script := func(name, text string) recipe.Benchmark {
		return recipe.Benchmark{Test: "imb", Name: name, Program: []string{"bin/env"}, Args: []string{"sh", "-c", text}, Ranks: 1, LatencyColumn: 3, BandwidthColumn: 4}
	}
	const rows = `printf '# 3 processes 1 2\n #bytes #repetitions t[usec] Mbytes/sec\n 0 200 0.25 0.00\n 8 200 0.50 16.00\n 9 1 nan 1\n 4096 9 2.00 2048.00\n'`
	request.Recipe.Benchmarks = append(request.Recipe.Benchmarks, script("PingPong", rows), script("Allreduce", rows+"; kill -SEGV $$"), script("Mute", "true"))
	res := run(t, request)
	osu, imb := res.Tests[0], res.Tests[1].Cases
	if osu.Verdict != result.Skip || !strings.Contains(osu.Reason, "does not have the OSU") {
		t.Errorf("%+v", osu.Outcome)
	}
	if c := imb[0]; c.Verdict != result.Pass || len(c.Figures) != 3 || c.LatencyMicroseconds != 0.5 || c.MegabytesPerSecond != 2048 {
		t.Errorf("%+v", c)
	}
	if seen(imb[1].Outcome) != (want{result.Crash, 4096, none}) || imb[2].Failure != result.Launch {
		t.Error(text(res))
	}
}

func TestOptionsOfATestNeedThatTest(t *testing.T) {
	for message, options := range map[string]Options{
		"add --test soak":     {SoakTime: time.Second},
		"add --test wireup":   {WireupStarts: 2},
		"add --test upstream": {UpstreamOnly: []string{"coll"}},
		"up to 720h":          {SoakTime: 721 * time.Hour, Tests: []string{"soak"}},
		"from 1 to":           {WireupStarts: -1, Tests: []string{"wireup"}},
		"syntax error":        {UpstreamOnly: []string{"["}, Tests: []string{"upstream"}},
	} {
		if err := options.Check(); !usage.Is(err) || !strings.Contains(err.Error(), message) {
			t.Errorf("%+v: got %v, want %q", options, err, message)
		}
	}
}
