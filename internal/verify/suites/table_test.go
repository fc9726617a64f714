package suites

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// Packages below this one cannot import it, and keep a list of their own.
func TestResultNamesTheSameTests(t *testing.T) {
	if !slices.Equal(Names(), result.TestNames()) {
		t.Errorf("the table has %q, and result.TestNames has %q", Names(), result.TestNames())
	}
}

func TestEntriesHaveNoFieldThatWouldBeIgnored(t *testing.T) {
	for _, e := range table {
		ownJob := e.skip != nil || e.alsoDefault != nil || e.ranks > 0 || e.sizes != nil || e.file != "" || e.run != nil || e.prepare != nil
		if e.basic && ownJob || e.sweep && !e.basic || e.cflags != nil && e.file == "" || e.prepare != nil && (e.run != nil || e.file != "") {
			t.Errorf("%+v", e)
		}
	}
}

func TestANewTestIsOneFileAndOneEntry(t *testing.T) {
	testenv.Need(t, "mpicc.mpich")
	root := writeFiles(t, map[string]string{
		"programs/plain.c": "void test_plain(void) { say(\"note %d ranks\", job.ranks); }\n",
		"programs/more/threads.c": `#include <pthread.h>
static void *nothing(void *unused) { return unused; }
void test_with_threads(void) {
    pthread_t thread;
    if (pthread_create(&thread, 0, nothing, 0) || pthread_join(thread, 0) || job.thread_level != MPI_THREAD_MULTIPLE)
        fail("crash", "no threads");
    if (job.rank == 0)
        say("skip it has %d ranks", job.ranks);
}`,
		"programs/more/broken.c": "no C\n",
	})
	if err := os.CopyFS(root, embedded); err != nil {
		t.Fatal(err)
	}
	added := []test{
		{name: "plain", ranks: 1},
		{name: "with-threads", ranks: 4, file: "more/threads.c", cflags: []string{"-pthread", "-DTHREAD_LEVEL=MPI_THREAD_MULTIPLE"}},
		{name: "broken", file: "more/broken.c"},
		{name: "unfit", file: "more/broken.c", skip: func(*Runner) string { return "not here" }},
	}

	mpich := must(install.Identify(t.Context(), "/usr", []*recipe.Recipe{must(shipped(t).Recipe("mpich"))(t)}))(t)
	local := must(kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()}))(t)
	defer local.Close()
	bed := must(launch.New(launch.Config{Install: mpich, Node: local, WorkDir: t.TempDir(), Timeout: 2 * time.Minute}))(t)
	r := must(New(bed, Config{
		Tests: namesOf(added, func(test) bool { return true }), Transports: []string{result.DefaultTransport},
		Findings: &postmortem.Findings{}, Rerun: func(string) string { return "" },
	}))(t)
	r.table, r.sources = slices.Concat(table, added), os.DirFS(root)
	if err := errors.Join(bed.ProvideInstall(t.Context()), r.Prepare(t.Context())); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, ran := range must(r.Run(t.Context(), 1))(t) {
		got = append(got, fmt.Sprintf("%s %s: %s%s", ran.Name, ran.Verdict, ran.Note, ran.Reason))
	}
	wanted := []string{"plain pass: 1 ranks", "with-threads skip: it has 4 ranks", "broken fail: " + doesNotCompile, "unfit skip: not here"}
	if !slices.Equal(got, wanted) {
		t.Errorf("got %q, want %q", got, wanted)
	}
}
