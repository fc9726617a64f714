package session

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// faulty is Debian's MPICH over shared memory, under the PMPI layer of testdata/fault.c.
func faulty(t *testing.T, fault string, tests ...string) Request {
	t.Helper()
	request := debianRequest(t, "mpich", Options{Tests: tests, PerNode: 2})
	layer := filepath.Join(t.TempDir(), "fault.so")
	if output, err := exec.Command("mpicc.mpich", "-shared", "-fPIC", "-pthread", "-o", layer, "testdata/fault.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	keepTransport(request.Recipe, "shm")
	for i := range request.Recipe.Transports {
		request.Recipe.Transports[i].EagerLimits = nil
	}
	request.Recipe.Launch = append(request.Recipe.Launch,
		recipe.Setting{Args: []string{"-genv", "LD_PRELOAD", layer}, Env: map[string]string{"FAULT": fault}})
	return request
}

func checkOutcomes(t *testing.T, res result.Smoke, wants map[string]want) {
	t.Helper()
	if res.Passed() || len(res.Tests) != len(wants) {
		t.Fatalf("want %d tests and a failure, got:\n%s", len(wants), text(res))
	}
	for _, test := range res.Tests {
		for _, c := range append(test.Cases, result.Case{Outcome: test.Outcome}) {
			if got := seen(c.Outcome); got != wants[test.Name] {
				t.Errorf("%s %s: got %+v, want %+v\n%s", test.Name, c.Buffer, got, wants[test.Name], text(res))
			}
		}
	}
}

// withDetachedProcesses has each rank leave a process of another session, with a shared-memory file.
// It returns the file in which they say so.
func withDetachedProcesses(t *testing.T, request Request) string {
	traces := filepath.Join(t.TempDir(), "traces")
	request.Recipe.Launch = append(request.Recipe.Launch, recipe.Setting{Env: map[string]string{"TRACES": traces}})
	return traces
}

func checkNothingLeft(t *testing.T, traces string) {
	t.Helper()
	paths := strings.Fields(string(must(os.ReadFile(traces))(t)))
	if len(paths) == 0 {
		t.Error("no rank left a process")
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}

func TestEveryTestSeesOneWrongBit(t *testing.T) {
	t.Parallel()
	res := run(t, faulty(t, "corrupt", suites.Defaults()...))
	checkOutcomes(t, res, map[string]want{
		"startup":     {"", none, none},
		"pingpong":    {result.Corrupt, 8192, 16384},
		"bandwidth":   {result.Corrupt, 8192, 16384},
		"ring":        {result.Corrupt, 8192, 16384},
		"collectives": {result.Corrupt, 1024, 32768},
		"datatypes":   {result.Corrupt, 8192, 262144},
		"onesided":    {result.Corrupt, 1024, 32768},
		"io":          {result.Corrupt, 64, 16384},
	})
	checkContains(t, text(res), "corrupt at 16384 bytes (last good: 8192)", "byte 16383 is", "1 of 16384 bytes are wrong")
}

func TestStaleDataAndOverrunsAreCorruption(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"stale", "overrun"} {
		checkOutcomes(t, run(t, faulty(t, fault, "pingpong")), map[string]want{"pingpong": {result.Corrupt, 8192, 16384}})
	}
}

func TestCrashFailsOnlyItsOwnTest(t *testing.T) {
	t.Parallel()
	request := faulty(t, "crash", "startup", "pingpong", "ring")
	traces := withDetachedProcesses(t, request)
	res := run(t, request)
	checkOutcomes(t, res, map[string]want{
		"startup":  {"", none, none},
		"pingpong": {result.Crash, 8192, 16384},
		"ring":     {"", 4 << 20, none},
	})
	checkContains(t, text(res), "Segmentation fault", res.Tests[1].Log)
	checkNothingLeft(t, traces)
}

func TestCrashKeepsItsSizeThoughUnreadOutputIsDropped(t *testing.T) {
	t.Parallel()
	res := run(t, faulty(t, "crash-unread", "pingpong", "datatypes"))
	checkOutcomes(t, res, map[string]want{"pingpong": {result.Crash, 8192, 16384}, "datatypes": {result.Crash, 8192, 262144}})
	checkContains(t, text(res), "with rank 0 in MPI_Type_vector")
}

func TestHangIsSeenThoughTheJobKeepsPrinting(t *testing.T) {
	t.Parallel()
	request := faulty(t, "hang", "datatypes")
	request.Timeout = 10 * time.Second // what a loaded machine may need to start
	traces := withDetachedProcesses(t, request)
	res := run(t, request)
	checkOutcomes(t, res, map[string]want{"datatypes": {result.Hang, 8192, 262144}})
	checkContains(t, text(res), "no progress for 10s, with rank 0 in MPI_Type_vector", "| still trying")
	checkNothingLeft(t, traces)
}

func TestInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	request := faulty(t, "hang", "pingpong")
	traces := withDetachedProcesses(t, request)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for ctx.Err() == nil {
			if log, _ := os.ReadFile(filepath.Join(request.WorkDir, "01-shm.log")); strings.Count(string(log), "still trying") > 2 {
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	}()
	if _, err := Run(ctx, request); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the interruption", err)
	}
	checkNothingLeft(t, traces)
}

func TestRankZeroOfOneIsALaunchFailure(t *testing.T) {
	t.Parallel()
	res := run(t, faulty(t, "alone", "startup", "ring"))
	checkOutcomes(t, res, map[string]want{"startup": {result.Launch, none, none}, "ring": {result.Launch, none, none}})
	checkContains(t, text(res), "rank 0 of 1, in a job of 2")
}

func TestCrashInFinalizeFailsEveryRepeat(t *testing.T) {
	t.Parallel()
	request := faulty(t, "finalize", "startup")
	request.Repeat = 2
	res := run(t, request)
	checkOutcomes(t, res, map[string]want{"startup": {result.Crash, none, none}})
	checkContains(t, text(res), "in 2 of 2 runs", "MPI_Finalize")
}
