package session

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// smallSuite is laid out as MPICH's is. Its program counts an error for each thing that did not reach it.
var smallSuite = map[string]string{
	"test/mpi/util/mtest.c":      "#include \"mpitestconf.h\"\nint configured(void) { return HAVE_LONG_LONG; }\n",
	"test/mpi/pt2pt/Makefile.am": "variant_SOURCES = plain.c\nvariant_CPPFLAGS = $(AM_CPPFLAGS) \\\n -DVARIANT=1\nplain_CPPFLAGS = -DVARIANT=0\n",
	"test/mpi/pt2pt/testlist.in": "variant 3 arg=3 env=WORD=a=b\nplain 1 arg=1 # lacks the rest\nplain 2 xfail=ticket\n@largetest@plain 4\nbroken 1\nplain 5 mem=6.5\n",
	"test/mpi/coll/testlist.in":  "\ufeffsleeper 1 timeLimit=0.5\r\n",
	"test/mpi/coll/sleeper.c":    "#include <unistd.h>\nint main(void) { return pause(); }\n",
	"test/mpi/pt2pt/broken.c":    "no C\n",
	"test/mpi/pt2pt/plain.c": `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int configured(void);
int main(int argc, char **argv) {
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int errors = !configured() + !VARIANT + (ranks != atoi(argv[1])) + (!getenv("WORD") || strcmp(getenv("WORD"), "a=b"));
    printf(errors ? " Found %d errors\n" : " No Errors\n", errors);
    return MPI_Finalize();
}
`,
}

func upstreamRequest(t *testing.T, only ...string) Request {
	request := debianRequest(t, "mpich", Options{Tests: []string{"upstream"}, UpstreamOnly: only})
	request.Timeout, request.Recipe.TestSuite.More = 0, nil
	request.Source = func(_ context.Context, dir string) error { return os.CopyFS(dir, os.DirFS(writeFiles(t, smallSuite))) }
	return request
}

func TestUpstreamHonoursItsListAndNamesEachFailure(t *testing.T) {
	t.Parallel()
	res := run(t, upstreamRequest(t))
	var got []string
	for _, c := range res.Tests[0].Cases {
		got = append(got, strings.TrimSpace(c.Name+": "+string(c.Verdict)+" "+string(c.Failure)))
	}
	wanted := []string{
		"pt2pt/variant -n 3 3 WORD=a=b: pass", "pt2pt/plain -n 1 1: fail corrupt", "pt2pt/plain -n 2: skip", "pt2pt/plain -n 4: skip",
		"pt2pt/broken -n 1: fail launch", "pt2pt/plain -n 5: skip", "coll/sleeper -n 1: fail hang",
	}
	if !slices.Equal(got, wanted) || res.Passed() {
		t.Errorf("got %q\n%s", got, text(res))
	}
	checkContains(t, text(res), "1 passed, 3 failed, 3 skipped", "pt2pt/plain -n 1 1: corrupt: it found 2 errors", "no progress for 500ms")
}

func TestUpstreamOnlyMustMatch(t *testing.T) {
	t.Parallel()
	if res := run(t, upstreamRequest(t, "pt2pt/var*")); !res.Passed() || len(res.Tests[0].Cases) != 1 {
		t.Error(text(res))
	}
	if _, err := Run(t.Context(), upstreamRequest(t, "coll", "varant")); !usage.Is(err) || !strings.Contains(err.Error(), `"varant" matches none`) {
		t.Errorf("got %v", err)
	}
}

func TestUpstreamWithoutItsSourceIsNoPass(t *testing.T) {
	t.Parallel()
	request := upstreamRequest(t)
	request.Source = func(context.Context, string) error { return errors.New("no origin\nanswers") }
	if res := run(t, request); res.Passed() || res.Tests[0].Reason != "the source cannot be had: no origin answers" {
		t.Error(text(res))
	}
}
