package suites

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

var threeSteps = stepsFor(table, []string{"startup", "pingpong"}, launch.DefaultTransport)

// replay feeds a launch's output to a transcript, until that has decided.
func replay(output string, end launch.Outcome) []Case {
	record := newTranscript(threeSteps)
	for line := range strings.Lines(output) {
		if _, decided := record.Parse(strings.TrimSuffix(line, "\n")); decided {
			break
		}
	}
	return record.conclude(end)
}

// said turns "begin|end" into our program's lines.
func said(lines string) string { return reportMark + strings.ReplaceAll(lines, "|", "\n"+reportMark) }

func TestTranscript(t *testing.T) {
	crashed, stalled := launch.Outcome{Exit: node.Exit{Code: 139}}, launch.Outcome{Stalled: time.Second}
	passed, unlaunched := want{"", none, none}, slices.Repeat([]want{{result.Launch, none, none}}, 3)
	for name, c := range map[string]struct {
		output string
		end    launch.Outcome
		wants  []want
	}{
		"pass":                    {said("begin|end|begin|try 0|try 8|end|begin|try 0|end"), launch.Outcome{}, []want{passed, {"", 8, none}, {"", 0, none}}},
		"crash at the first size": {said("begin|end|begin|try 0"), crashed, []want{passed, {result.Crash, none, 0}}},
		"hang after 0 bytes":      {said("begin|end|begin|try 0|try 1"), stalled, []want{passed, {result.Hang, 0, 1}}},
		"status 0 half way":       {said("begin|end|begin|try 0|try 1"), launch.Outcome{}, []want{passed, {result.Crash, 0, 1}}},
		"crash between steps":     {said("begin|end"), crashed, []want{passed, {result.Crash, none, none}}},
		"hang in MPI_Finalize":    {said("begin|end|begin|end|begin|end"), stalled, []want{{result.Hang, none, none}, passed, passed}},
		"launcher does nothing":   {"", launch.Outcome{}, unlaunched},
		"hang in MPI_Init":        {said("rank 0 0 n1"), stalled, unlaunched},
		"one rank twice":          {said("rank 0 0 n1|rank 0 0 n1|begin|end"), launch.Outcome{}, unlaunched},
		"an error overtakes rank 0": {
			said("begin|fail 1 8 corrupt rank 1: bad|end|begin|try 4|try 8|try 16"), launch.Outcome{}, []want{passed, {result.Corrupt, 4, 8}},
		},
		"line behind another's": {said("begin|end|begin|try 0") + "\nwarn" + said("try 1"), crashed, []want{passed, {result.Crash, 0, 1}}},
	} {
		var got []want
		for _, outcome := range replay(c.output, c.end) {
			got = append(got, seen(outcome.Outcome))
		}
		if !slices.Equal(got, c.wants) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.wants)
		}
	}
}

func TestSkipKeepsItsReasonAndIsNoPass(t *testing.T) {
	var sum tally
	sum.add("io", 0, replay(said("begin|skip no MPI-IO|end"), launch.Outcome{})[0])
	res := result.Smoke{Tests: sum.tests([]string{"io"})}
	if test := res.Tests[0]; res.Passed() || test.Verdict != result.Skip || test.Reason != "no MPI-IO" || test.Runs != 0 {
		t.Errorf("%+v", test)
	}
}

func TestTallyKeepsTheSmallestBadSizeAndCountsRounds(t *testing.T) {
	var sum tally
	for round, sizes := range []string{"try 8|end", "try 4|try 8", "try 2|try 4", "try 8|end"} {
		for _, transport := range []string{"shm", "tcp"} {
			c := replay(said("begin|end|begin|"+sizes), launch.Outcome{})[1]
			c.Transport = transport
			sum.add("pingpong", round, c)
		}
	}
	test := sum.tests([]string{"pingpong"})[0]
	if seen(test.Outcome) != (want{result.Crash, 2, 4}) || test.Runs != 4 || test.Failures != 2 || len(test.Cases) != 2 || test.Cases[1].Failures != 2 {
		t.Errorf("%+v", test)
	}
}

func TestEmulatedFiguresAreMarked(t *testing.T) {
	var sum tally
	c := replay(said("begin|end|begin|try 0|latency 9|latency 1.5|latency 2|end"), launch.Outcome{})[1]
	c.Transport, c.Emulated = "shm", true
	sum.add("pingpong", 0, c)
	checkContains(t, text(result.Smoke{Tests: sum.tests([]string{"pingpong"})}), "shm (1.50 µs, emulated)")
}

func TestSweepsKeepAFigureForEachGoodSize(t *testing.T) {
	c := replay(said("begin|end|begin|try 64|latency 2|try 128|latency 1|try 256|latency 7|fail 1 256 corrupt rank 1: bad"), launch.Outcome{})[1]
	if len(c.Figures) != 2 || c.Figures[1].Bytes != 128 || *c.Figures[1].LatencyMicroseconds != 1 || c.LatencyMicroseconds != 2 {
		t.Errorf("%+v", c)
	}
}

func TestExcerptKeepsBothEndsAndDropsRepeats(t *testing.T) {
	var e excerpt
	for _, line := range []string{"-----", "", "Read 1", "Read 22", "\x1b[2Jred"} {
		e.add(line)
	}
	for letter := 'a'; letter <= 'z'; letter++ {
		e.add(string(letter))
	}
	if got := strings.Join(e.lines(), ","); got != "Read 1,[2Jred,a,b,c,d,e,f,...,w,x,y,z" {
		t.Error(got)
	}
}

// checkAnyOutput holds what Run relies on: each launch settles a step, and none passes unsaid.
func checkAnyOutput(t interface{ Fatalf(string, ...any) }, output string) {
	cases := replay(output, launch.Outcome{})
	passes := 0
	for _, c := range cases {
		if c.Verdict == "" || (c.Verdict == result.Fail) != (c.Failure != "") {
			t.Fatalf("unsettled: %+v", c)
		}
		if c.Verdict == result.Pass {
			passes++
		}
	}
	if _, err := json.Marshal(cases); err != nil || len(cases) == 0 || len(cases) > len(threeSteps) || passes > strings.Count(output, said("end")) {
		t.Fatalf("%+v, %v", cases, err)
	}
}

func TestAnyOutputIsSettled(t *testing.T) {
	line := rapid.StringMatching(`(@smoke )?(begin|end|end|try|skip|rate|latency|rank|counter after|fail|here|suspects|waiting|traffic|cores|link) ?(-1|0|1|NaN|inf)? ?(-1|0|8)? ?(crash|corrupt|launch|x)? ?x?`)
	rapid.Check(t, func(t *rapid.T) { checkAnyOutput(t, strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n")) })
}

func FuzzTranscript(f *testing.F) {
	f.Add(said("rank 0 0-1 n1|begin|counter before x 1|counter after x 2|end 0.1|begin|try 0|rate 3|fail 1 0 corrupt rank 1: bad"))
	f.Fuzz(func(t *testing.T, output string) { checkAnyOutput(t, output) })
}

func TestAReportThatTheLauncherHasSplitIsJoined(t *testing.T) {
	record := newTranscript([]step{{test: lookup("reductions"), part: "local"}})
	for _, line := range []string{
		reportMark + "begin 0 reductions-local",
		reportMark + "wrong 0 1 MPI_Re" + reportMark + "wrong 0 2 MPI_Scan MPI_INT MPI_SUM it is 3",
		"duce MPI_LONG MPI_MAX it is 4",
	} {
		record.Parse(line)
	}
	var c Case
	record.calls.attach(0, &c)
	var got []string
	for _, call := range c.WrongCalls {
		got = append(got, call.Call+" "+call.Type)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"MPI_Reduce MPI_LONG", "MPI_Scan MPI_INT"}) {
		t.Errorf("the wrong calls are %q", got)
	}
}
