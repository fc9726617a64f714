package bisect

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mpiport/mpiport/internal/result"
)

// fake is a tester whose revisions are numbers.
type fake struct {
	// fails says how a run fails, or "".
	fails  func(revision int) result.Failure
	broken []int
	key    string
	runs   int
	// stopAt is the run at which the node is lost.
	stopAt int
}

func (f *fake) Key(context.Context, Revision) (string, error) { return f.key, nil }

func (f *fake) Open(_ context.Context, r Revision) (*Trial, error) {
	n, _ := strconv.Atoi(r.ID)
	if slices.Contains(f.broken, n) {
		return nil, &Untestable{Err: errors.New("broken"), Lasting: true}
	}
	return &Trial{Close: func() {}, Round: func(context.Context) (result.Smoke, error) {
		if f.runs++; f.runs == f.stopAt {
			return result.Smoke{}, errors.New("the node is lost")
		}
		outcome := result.Outcome{Verdict: result.Pass}
		if outcome.Failure = f.fails(n); outcome.Failure != "" {
			outcome.Verdict = result.Fail
		}
		return result.Smoke{Tests: []result.Test{{Outcome: outcome}}}, nil
	}}, nil
}

func crashIf(fails bool) result.Failure {
	if fails {
		return result.Crash
	}
	return ""
}

func from(first int) func(int) result.Failure {
	return func(n int) result.Failure { return crashIf(n >= first) }
}

func (f *fake) search(dir string, last int) Outcome {
	var history Releases
	for n := range last + 1 {
		history = append(history, Revision{ID: strconv.Itoa(n)})
	}
	s := Search{History: history, Tester: f, Dir: dir, Say: func(string, ...any) {}}
	outcome, _ := s.Run(context.Background()) // the outcome has the error
	return outcome
}

func TestNamesExactlyWhatSkipsLeave(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		defer os.Remove(filepath.Join(dir, "bisect.json"))
		last := rapid.IntRange(2, 20).Draw(t, "last")
		first := rapid.IntRange(1, last).Draw(t, "first")
		f := &fake{fails: from(first), broken: rapid.SliceOfN(rapid.IntRange(1, last-1), 0, 6).Draw(t, "broken"), stopAt: rapid.IntRange(0, 12).Draw(t, "stop")}
		got := f.search(dir, last)
		if got.Verdict == Stopped {
			got = f.search(dir, last)
		}
		start := first
		for slices.Contains(f.broken, start-1) {
			start--
		}
		var want []string
		for n := start; n <= first || slices.Contains(f.broken, n-1); n++ {
			want = append(want, strconv.Itoa(n))
		}
		if !slices.Equal(got.Candidates, want) || (got.Verdict == Found) != (len(want) == 1) || got.Confidence < 0.99 {
			t.Fatalf("got %+v, want %v", got, want)
		}
	})
}

func TestResumesOnlyForTheSameBuilds(t *testing.T) {
	whole := &fake{fails: from(6)}
	whole.search(t.TempDir(), 16)
	const done = 8
	for key, want := range map[string]int{"": whole.runs - done, "another compiler": whole.runs} {
		dir := t.TempDir()
		(&fake{fails: from(6), stopAt: done + 1}).search(dir, 16)
		again := &fake{fails: from(6), key: key}
		if got := again.search(dir, 16); got.FirstBad != "6" || again.runs != want {
			t.Errorf("key %q: %d runs, want %d; %+v", key, again.runs, want, got)
		}
	}
}

func TestFlakyFault(t *testing.T) {
	const trials = 12
	random, right := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		f := &fake{fails: func(n int) result.Failure { return crashIf(n >= 11 && random.Float64() < 0.25) }}
		if got := f.search(t.TempDir(), 32); got.FirstBad == "11" && got.Flaky && got.Confidence >= 0.99 {
			right++
		}
	}
	if right < trials-1 {
		t.Errorf("%d of %d found the fault", right, trials)
	}
}

func TestTheNodeIsNotTheRevision(t *testing.T) {
	for name, c := range map[string]struct {
		fails func(run, n int) result.Failure
		want  Conclusion
	}{
		"no job starts any more": {func(run, n int) result.Failure {
			if run > 6 {
				return result.Launch
			}
			return crashIf(n >= 7)
		}, Stopped},
		"every job crashes from now on": {func(run, n int) result.Failure { return crashIf(n >= 7 || run > 6) }, Unconfirmed},
		"one job crashes":               {func(run, n int) result.Failure { return crashIf(n >= 7 || run == 7) }, Found},
		"one job does not start": {func(run, n int) result.Failure {
			if run == 7 {
				return result.Launch
			}
			return crashIf(n >= 7)
		}, Found},
	} {
		f := &fake{}
		f.fails = func(n int) result.Failure { return c.fails(f.runs, n) }
		if got := f.search(t.TempDir(), 8); got.Verdict != c.want || got.Verdict == Found && got.FirstBad != "7" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestMissNearsTheKnownRate(t *testing.T) {
	if got, want := (rate{10_000, 100_000}).miss(20), math.Pow(0.9, 20); math.Abs(got-want) > 1e-3 {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := (rate{1, 1}).miss(1); math.Abs(got-1.0/3) > 1e-9 {
		t.Errorf("after one failure, a pass has the chance %v, want 1/3", got)
	}
}

func TestFindTarballs(t *testing.T) {
	dir := t.TempDir()
	for name := range strings.FieldsSeq("mvapich2-1.6.tgz mvapich2-1.6rc1.tar.gz MVAPICH2-2.3.7-1.tar.bz2 mvapich2_1.10.orig.tar.xz mpich-4.0.tar.gz mvapich2-latest.tar mvapich2-1.6.tgz.sha256") {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	found, passedOver, err := findTarballs(dir, "mvapich2")
	var versions []string
	for _, tarball := range found {
		versions = append(versions, tarball.Version.String())
	}
	if got := strings.Join(versions, " "); err != nil || got != "1.6rc1 1.6 1.10 2.3.7-1" || len(passedOver) != 2 {
		t.Errorf("got %s, passed over %v, %v", got, passedOver, err)
	}
}
