package smoke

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

func checkOutcomes(t *testing.T, result Result, wants map[string]want) {
	t.Helper()
	if result.Passed() || len(result.Tests) != len(wants) {
		t.Fatalf("want %d tests and a failure, got:\n%s", len(wants), text(result))
	}
	for _, test := range result.Tests {
		for _, c := range append(test.Cases, Case{Outcome: test.Outcome}) {
			if got := seen(c.Outcome); got != wants[test.Name] {
				t.Errorf("%s %s: got %+v, want %+v\n%s", test.Name, c.Buffer, got, wants[test.Name], text(result))
			}
		}
	}
}

// withStrays has each rank leave a process of another session, with a shared-memory file.
// It returns the file in which they say so.
func withStrays(t *testing.T, request Request) string {
	traces := filepath.Join(t.TempDir(), "traces")
	request.Recipe.Launch = append(request.Recipe.Launch, recipe.Setting{Env: map[string]string{"TRACES": traces}})
	return traces
}

func checkNothingLeft(t *testing.T, traces string) {
	t.Helper()
	paths := strings.Fields(string(must(os.ReadFile(traces))(t)))
	if len(paths) == 0 {
		t.Error("no rank strayed")
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}

func TestEveryTestSeesOneWrongBit(t *testing.T) {
	t.Parallel()
	result := run(t, faulty(t, "corrupt", DefaultTests()...))
	checkOutcomes(t, result, map[string]want{
		"startup":     {"", none, none},
		"pingpong":    {Corrupt, 8192, 16384},
		"bandwidth":   {Corrupt, 8192, 16384},
		"ring":        {Corrupt, 8192, 16384},
		"collectives": {Corrupt, 1024, 32768},
		"datatypes":   {Corrupt, 8192, 262144},
		"onesided":    {Corrupt, 1024, 32768},
		"io":          {Corrupt, 64, 16384},
	})
	checkContains(t, text(result), "corrupt at 16384 bytes (last good: 8192)", "byte 16383 is", "1 of 16384 bytes are wrong")
}

func TestStaleDataAndOverrunsAreCorruption(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"stale", "overrun"} {
		checkOutcomes(t, run(t, faulty(t, fault, "pingpong")), map[string]want{"pingpong": {Corrupt, 8192, 16384}})
	}
}

func TestCrashFailsOnlyItsOwnTest(t *testing.T) {
	t.Parallel()
	request := faulty(t, "crash", "startup", "pingpong", "ring")
	traces := withStrays(t, request)
	result := run(t, request)
	checkOutcomes(t, result, map[string]want{
		"startup":  {"", none, none},
		"pingpong": {Crash, 8192, 16384},
		"ring":     {"", 4 << 20, none},
	})
	checkContains(t, text(result), "Segmentation fault", result.Tests[1].Log)
	checkNothingLeft(t, traces)
}

func TestCrashKeepsItsSizeThoughUnreadOutputIsDropped(t *testing.T) {
	t.Parallel()
	result := run(t, faulty(t, "crash-unheard", "pingpong", "datatypes"))
	checkOutcomes(t, result, map[string]want{"pingpong": {Crash, 8192, 16384}, "datatypes": {Crash, 8192, 262144}})
	checkContains(t, text(result), "with rank 0 in MPI_Type_vector")
}

func TestHangIsSeenThoughTheJobKeepsPrinting(t *testing.T) {
	t.Parallel()
	request := faulty(t, "hang", "datatypes")
	request.Timeout = 10 * time.Second // what a loaded machine may need to start
	traces := withStrays(t, request)
	result := run(t, request)
	checkOutcomes(t, result, map[string]want{"datatypes": {Hang, 8192, 262144}})
	checkContains(t, text(result), "no progress for 10s, with rank 0 in MPI_Type_vector", "| still trying")
	checkNothingLeft(t, traces)
}

func TestInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	request := faulty(t, "hang", "pingpong")
	traces := withStrays(t, request)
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
	result := run(t, faulty(t, "alone", "startup", "ring"))
	checkOutcomes(t, result, map[string]want{"startup": {Launch, none, none}, "ring": {Launch, none, none}})
	checkContains(t, text(result), "rank 0 of 1, in a job of 2")
}

func TestCrashInFinalizeFailsEveryRepeat(t *testing.T) {
	t.Parallel()
	request := faulty(t, "finalize", "startup")
	request.Repeat = 2
	result := run(t, request)
	checkOutcomes(t, result, map[string]want{"startup": {Crash, none, none}})
	checkContains(t, text(result), "in 2 of 2 runs", "MPI_Finalize")
}
