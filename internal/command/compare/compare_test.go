package compare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/result"
)

// profile is a made-up stack: it fails its first runs, and has one latency and one bandwidth.
type profile struct {
	failures           int
	latency, bandwidth float64
}

func setupOf(stacks int) Setup {
	var s Setup
	for i := range stacks {
		s.Stacks = append(s.Stacks, Install{Name: string(rune('a' + i))})
	}
	return s
}

func reportOf(runs int, emulated bool, profiles ...profile) Report {
	j := Journal{Setup: setupOf(len(profiles))}
	for round := range runs {
		for i, p := range profiles {
			run := Run{Stack: i, Emulated: emulated, Figures: []Figures{{"shm", p.latency, p.bandwidth}}}
			if round < p.failures {
				run.Faults = []Fault{{Cause: "crash"}}
			}
			j.Runs = append(j.Runs, run)
		}
	}
	return j.Report()
}

func TestAdvice(t *testing.T) {
	plain, fast := profile{0, 1, 100}, profile{0, 0.5, 100}
	for name, test := range map[string]struct {
		report Report
		want   string
	}{
		"too few runs":               {reportOf(10, false, plain, fast), "cannot-tell 19"},
		"clean and faster":           {reportOf(29, false, plain, fast), "recommend b"},
		"faster under emulation":     {reportOf(29, true, plain, fast), "cannot-tell 30"},
		"hardly faster":              {reportOf(29, false, plain, profile{0, 0.95, 100}), "cannot-tell 30"},
		"faster and slower":          {reportOf(29, false, plain, profile{0, 0.5, 50}), "cannot-tell 30"},
		"faster, but seen to fail":   {reportOf(30, false, plain, profile{3, 0.5, 100}), "cannot-tell 63"},
		"faster, and fails more":     {reportOf(60, false, profile{6, 0.5, 100}, plain), "recommend b"},
		"the same gap among three":   {reportOf(60, false, profile{6, 1, 100}, plain, plain), "cannot-tell 58"},
		"one out, and speed decides": {reportOf(60, false, profile{30, 0.1, 100}, plain, fast), "recommend c"},
		"one never works":            {reportOf(4, false, profile{4, 0, 0}, plain), "recommend b"},
		"none ever works":            {reportOf(4, false, profile{4, 0, 0}, profile{4, 0, 0}), "all-fail 0"},
		"nothing has run":            {reportOf(0, false, plain, plain), "cannot-tell 29"},
	} {
		r := test.report
		got := fmt.Sprint(r.Verdict, " ", r.MoreRuns)
		if r.Recommended != nil {
			got = fmt.Sprint(r.Verdict, " ", *r.Recommended)
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s: %s", name, got, test.want, r.Reasons)
		}
	}
}

func TestEqualStacksAreSeldomToldApart(t *testing.T) {
	const trials, runs, stacks = 300, 40, 3
	random, claims := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		j := Journal{Setup: setupOf(stacks)}
		for i := range runs * stacks {
			run := Run{Stack: i % stacks, Figures: []Figures{{"shm", 1 + 3*random.Float64(), 1 + 3*random.Float64()}}}
			if random.Float64() < 0.2 {
				run.Faults = []Fault{{Cause: "hang"}}
			}
			j.Runs = append(j.Runs, run)
		}
		if j.Report().Verdict == Recommend {
			claims++
		}
	}
	if claims > trials*alpha {
		t.Errorf("%d of %d comparisons recommended one of equal stacks", claims, trials)
	}
}

type testerFunc func() result.Smoke

func (f testerFunc) Round(context.Context) (result.Smoke, error) { return f(), nil }

func outcome(verdict result.Verdict, failure result.Failure, hosts ...string) result.Test {
	return result.Test{Name: "ring", Outcome: result.Outcome{Verdict: verdict, Failure: failure, Hosts: hosts}}
}

func TestInterruptedComparisonGoesOnInTurn(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var order string
	var testers []Tester
	for _, name := range []string{"a", "b", "c"} {
		testers = append(testers, testerFunc(func() result.Smoke {
			switch order += name; {
			case len(order) == 5:
				interrupt()
				return result.Smoke{Tests: []result.Test{outcome(result.Fail, result.Crash)}}
			case name == "a":
				return result.Smoke{Tests: []result.Test{outcome(result.Fail, result.Hang, "n2"), outcome(result.Fail, result.Hang, "n2", "n1")}}
			}
			return result.Smoke{Tests: []result.Test{outcome(result.Pass, "")}}
		}))
	}
	quiet := progress.New(io.Discard, "")
	j, err := createJournal(t.TempDir(), setupOf(3), Goal{Runs: 3})
	if err == nil {
		err = j.Continue(ctx, testers, Place{}, quiet)
	}
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(j.Path)
	if err := os.WriteFile(j.Path, append(text, `{"run":{"sta`...), 0o666); err != nil {
		t.Fatal(err)
	}
	if j, err = readJournal(j.Path); err != nil || len(j.Runs) != 4 {
		t.Fatal(j, err)
	}
	if err := j.Continue(t.Context(), testers, Place{}, quiet); err != nil || order != "abc"+"bc"+"ca"+"cab" {
		t.Fatal(order, err)
	}
	if j, err = readJournal(j.Path); err != nil {
		t.Fatal(err)
	}
	r := j.Report()
	if a := r.Stacks[0]; !r.Complete || r.Stacks[2].Failures != 0 || a.Failures != 3 || a.ByCause[0].Failures != 3 || !reflect.DeepEqual(a.ByHost, []Host{{"n1", 3}, {"n2", 3}}) {
		t.Errorf("%+v", r)
	}
}

const sample = `{"schema":1,"setup":{"stacks":[{"name":"a"},{"name":"b"}]},"goal":{"runs":2}}
{"run":{"stack":0,"round":0,"figures":[{"transport":"shm","latency_us":1}]}}
{"run":{"stack":1,"round":0,"faults":[{"cause":"hang"}]}}
{"run":{"stack":1,"round":1}}
`

func TestJournalCutAnywhereKeepsItsWholeRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := sample
		if rapid.Bool().Draw(t, "saved on Windows") {
			text = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		text = text[:rapid.IntRange(strings.Index(text, "\n"), len(text)).Draw(t, "length")]
		j, err := parse("f", strings.NewReader(text))
		if want := strings.Count(text, "}}") - 1; err != nil || len(j.Runs) != want {
			t.Fatalf("%v; want %d runs in %+v", err, want, j)
		}
	})
}

func TestWrongJournalsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "holds no comparison",
		`{"schema":2}`:                      "f:1: it has schema 2",
		`{"schema":1,"nodes":[]}`:           "f:1: it does not begin",
		sample + "nonsense\n":               "f:5: invalid character",
		sample + `{"run":{"stack":7}}`:      "f:5: this run is out of turn",
		strings.Repeat("x", maxLineBytes+1): "longer than the limit",
	} {
		if _, err := parse("f", strings.NewReader(text)); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		j, err := parse("f", bytes.NewReader(text))
		if err == nil {
			err = j.Report().WriteText(io.Discard)
		}
		if err != nil && !usage.Is(err) {
			t.Fatal(err)
		}
	})
}
