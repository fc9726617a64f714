package session

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/upstream"
)

// smallSuite is laid out as MPICH's is. Its program counts an error for each thing that did not reach it.
var smallSuite = map[string]string{
	"test/mpi/util/mtest.c":      "#include \"mpitestconf.h\"\nint configured(void) { return HAVE_LONG_LONG; }\n",
	"test/mpi/pt2pt/Makefile.am": "variant_SOURCES = plain.c\nvariant_CPPFLAGS = $(AM_CPPFLAGS) \\\n -DVARIANT=1\nplain_CPPFLAGS = -DVARIANT=0\n",
	"test/mpi/pt2pt/testlist.in": "variant 3 arg=3 env=WORD=a=b\nplain 1 arg=1 # lacks the rest\nplain 2 xfail=ticket\n@unknown@plain 4\nbroken 1\nplain 5 mem=6.5\n",
	"test/mpi/coll/testlist.in":  "\ufeffsleeper 1 timeLimit=0.5\r\n",
	"test/mpi/coll/sleeper.c":    "#include <unistd.h>\nint main(void) { return pause(); }\n",
	"test/mpi/pt2pt/broken.c":    "no C\n",
	"test/mpi/pt2pt/plain.c": `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int configured(void);
int main(int argc, char **argv) {
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int errors = !configured() + !VARIANT + (ranks != atoi(argv[1])) + (!getenv("WORD") || strcmp(getenv("WORD"), "a=b"));
    errors += access(VARIANT ? "./variant" : "./plain", X_OK) != 0;
    printf(errors ? " Found %d errors\n" : " No Errors\n", errors);
    return MPI_Finalize();
}
`,
}

// shellSuite has one program, which runs its argument as a command with a space for each comma.
func shellSuite(list string) map[string]string {
	return map[string]string{
		"test/mpi/coll/testlist": list,
		"test/mpi/coll/sh.c": `#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    for (char *c = argv[1]; *c; c++) *c = *c == ',' ? ' ' : *c;
    if (system(argv[1])) return 1;
    return puts("No Errors") < 0;
}
`,
	}
}

func sourceOf(t *testing.T, id string, files map[string]string) func(context.Context, *recipe.Recipe, recipe.Release) (upstream.Source, error) {
	unpack := func(_ context.Context, dir string) error { return os.CopyFS(dir, os.DirFS(writeFiles(t, files))) }
	return func(context.Context, *recipe.Recipe, recipe.Release) (upstream.Source, error) {
		return upstream.Source{ID: id, Unpack: unpack}, nil
	}
}

// upstreamRequest has MPICH's recipe describe a suite of these files.
func upstreamRequest(t *testing.T, stack string, files map[string]string, only ...string) Request {
	request := debianRequest(t, stack, Options{Tests: []string{"upstream"}, UpstreamOnly: only})
	owner := request.Recipe
	if owner.TestSuite == nil {
		owner = must(shipped(t).Recipe("mpich"))(t)
	}
	owner.TestSuite.More, owner.KnownBugs, request.Recipe.KnownBugs, request.Recipe.MakeCheck = nil, nil, nil, nil
	owner.TestSuite.Folders = slices.DeleteFunc([]string{"test/mpi/pt2pt", "test/mpi/coll", "test/mpi/impls"}, func(dir string) bool {
		return files[dir+"/testlist"]+files[dir+"/testlist.in"] == ""
	})
	request.Timeout, request.Recipes = 0, []*recipe.Recipe{owner}
	request.Upstream = upstream.Resources{Fetch: sourceOf(t, "1", files), Dir: t.TempDir()}
	return request
}

func checkCases(t *testing.T, res result.Smoke, wanted ...string) {
	t.Helper()
	var got []string
	for _, c := range res.Tests[0].Cases {
		got = append(got, strings.TrimSpace(c.Name+": "+string(c.Verdict)+" "+string(c.Failure)))
	}
	if !slices.Equal(got, wanted) {
		t.Errorf("got %q\n%s", got, text(res))
	}
}

func TestUpstreamHonoursItsListAndNamesEachFailure(t *testing.T) {
	t.Parallel()
	res := run(t, upstreamRequest(t, "mpich", smallSuite))
	checkCases(t, res, "pt2pt/variant -n 3 3 WORD=a=b: pass", "pt2pt/plain -n 1 1: fail corrupt", "pt2pt/plain -n 2: skip", "pt2pt/plain -n 4: skip",
		"pt2pt/broken -n 1: fail launch", "pt2pt/plain -n 5: skip", "coll/sleeper -n 1: fail hang")
	checkContains(t, text(res), "1 passed, 3 failed, 3 skipped", "pt2pt/plain -n 1 1: corrupt: it found 2 errors", "no progress for 500ms")
}

func TestUpstreamCasesThatMustFail(t *testing.T) {
	t.Parallel()
	list := "sh 1 arg=false resultTest=TestStatus\nsh 1 arg=true resultTest=TestErrFatal\nsh 1 arg=exit,2 resultTest=TestStatusNoErrors"
	checkCases(t, run(t, upstreamRequest(t, "mpich", shellSuite(list))),
		"coll/sh -n 1 false: pass", "coll/sh -n 1 true: fail corrupt", "coll/sh -n 1 exit,2: fail crash")
}

func TestUpstreamOnlyMustMatch(t *testing.T) {
	t.Parallel()
	checkCases(t, run(t, upstreamRequest(t, "mpich", smallSuite, "pt2pt/var*")), "pt2pt/variant -n 3 3 WORD=a=b: pass")
	if _, err := Run(t.Context(), upstreamRequest(t, "mpich", smallSuite, "coll", "varant")); !usage.Is(err) || !strings.Contains(err.Error(), `"varant" matches none`) {
		t.Errorf("got %v", err)
	}
}

func TestUpstreamLeavesOutWhatIsSlowOnlyFromAWholeEmulatedRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		emulated bool
		only     []string
		verdict  string
	}{{false, nil, "pass"}, {true, nil, "skip"}, {true, []string{"coll"}, "pass"}} {
		request := upstreamRequest(t, "mpich", shellSuite("sh 1 arg=true"), c.only...)
		request.Recipe.TestSuite.Skips = []recipe.SuiteSkip{{Rule: recipe.Rule{Why: "slow"}, Cases: []string{"coll/sh"}, Emulated: true}}
		if c.emulated {
			request.Node = pretendEmulated{request.Node}
		}
		checkCases(t, run(t, request), "coll/sh -n 1 true: "+c.verdict)
	}
}

func TestUpstreamWithoutItsSourceIsNoPass(t *testing.T) {
	t.Parallel()
	request := upstreamRequest(t, "mpich", smallSuite)
	request.Upstream.Fetch = func(context.Context, *recipe.Recipe, recipe.Release) (upstream.Source, error) {
		return upstream.Source{}, errors.New("no origin\nanswers")
	}
	if res := run(t, request); res.Passed() || res.Tests[0].Reason != "the source cannot be had: no origin answers" {
		t.Error(text(res))
	}
}

func TestUpstreamServesAnotherStackLessWhatThatLacks(t *testing.T) {
	t.Parallel()
	files := shellSuite("sh 2 arg=true\nextension 1\nbroken 1\nsh 1 arg=true mpiversion=9.0\n")
	maps.Copy(files, map[string]string{
		"test/mpi/coll/extension.c": "#include <mpi.h>\nint main(void) { return MPIX_Grequest_class_create(); }\n",
		"test/mpi/coll/broken.c":    "#include <mpi.h>\nint main(void) { return MPI_Barrier(); }\n",
		"test/mpi/impls/testlist":   "cvars 1",
		// Open MPI refuses this call, and no program would link.
		"test/mpi/util/mtest.c": "#include \"mpitestconf.h\"\n#include <mpi.h>\nint old(MPI_Datatype *t) { return MPI_Type_hvector(1, 1, 0, MPI_INT, t); }\n",
	})
	res := run(t, upstreamRequest(t, "openmpi", files))
	checkCases(t, res, "coll/sh -n 2 true: pass", "coll/extension -n 1: skip", "coll/broken -n 1: fail launch", "coll/sh -n 1 true: skip", "impls/cvars -n 1: skip")
	checkContains(t, text(res), "it needs MPIX_Grequest_class_create, which this MPI 3.1 does not declare", "it needs MPI 9.0", "MPICH's own")
}

func TestUpstreamRunsCasesSideBySide(t *testing.T) {
	t.Parallel()
	if runtime.GOMAXPROCS(0) < 2 {
		testenv.Lacks(t, "a second core")
	}
	// Opening a named pipe waits for its other end.
	pipe := filepath.Join(t.TempDir(), "pipe")
	list := strings.ReplaceAll("sh 1 arg=mkfifo,P;:>P timeLimit=60\nsh 1 arg=mkfifo,P;:<P timeLimit=60", ",P", ","+pipe)
	if res := run(t, upstreamRequest(t, "mpich", shellSuite(strings.NewReplacer(">P", ">"+pipe, "<P", "<"+pipe).Replace(list)))); !res.Passed() {
		t.Error(text(res))
	}
}

// interruptAt ends a run at the first line of progress that has some words.
type interruptAt struct {
	words  string
	cancel func()
}

func (i interruptAt) Write(line []byte) (int, error) {
	if strings.Contains(string(line), i.words) {
		i.cancel()
	}
	return len(line), nil
}

func TestUpstreamResumesOnlyTheSameRun(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "trace")
	// The first case notes each of its runs, and fails. Its need of memory keeps the second from starting beside it.
	files := shellSuite("sh 1 arg=printf,x>>" + trace + ";false mem=1\nsh 1 arg=true")
	request := upstreamRequest(t, "mpich", files)
	interrupt := func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		interrupted := request
		interrupted.Progress = interruptAt{"(2 of 2)", cancel}
		if _, err := Run(ctx, interrupted); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	finish := func(after, wanted string) {
		t.Helper()
		request.WorkDir = t.TempDir()
		res := run(t, request)
		if got := string(must(os.ReadFile(trace))(t)); got != wanted {
			t.Fatalf("after %s the first case has run %d times, not %d", after, len(got), len(wanted))
		}
		if checkContains(t, text(res), "1 passed, 1 failed"); !fsutil.Exists(res.Tests[0].Log) {
			t.Errorf("after %s the log is gone", after)
		}
	}
	interrupt()
	finish("an interruption", "x")
	finish("a finished run", "xx")
	interrupt()
	request.Upstream.Fetch = sourceOf(t, "2", files)
	finish("a change of the source", "xxxx")
	interrupt()
	request.Install = copyOfInstall(t, request.Install)
	finish("a change of the install", "xxxxxx")
}

// copyOfInstall links to Debian's MPICH from another prefix, and calls that a build of ours.
func copyOfInstall(t *testing.T, i install.Install) install.Install {
	parts := must(i.Locate())(t)
	prefix := writeFiles(t, map[string]string{install.ManifestName: `{"schema": 1, "source": {"sha256": "0"}}`})
	for link, file := range map[string]string{"include": filepath.Dir(parts.Header), "lib/libmpi.so": parts.Library, "bin/mpicc": parts.Wrapper} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(prefix, link)), 0o755), os.Symlink(filepath.Join(i.Prefix, file), filepath.Join(prefix, link))); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(prefix, "bin/mpiexec"), []byte("#!/bin/sh\nexec "+filepath.Join(i.Prefix, parts.Launcher)+` "$@"`), 0o755); err != nil {
		t.Fatal(err)
	}
	i.Prefix = prefix
	return i
}

func TestUpstreamKnownFailuresAreSkipsUntilTheyPass(t *testing.T) {
	t.Parallel()
	request := upstreamRequest(t, "mpich", shellSuite("sh 1 arg=false\nsh 1 arg=true\nsh 1 arg=sleep,999"))
	request.Install = copyOfInstall(t, request.Install)
	request.Recipe.KnownBugs = []recipe.KnownBug{
		{Rule: recipe.Rule{Why: "It is false."}, Cases: []string{"upstream/coll/sh * false"}},
		{Rule: recipe.Rule{Why: "It sleeps."}, Cases: []string{"upstream/coll/sh * sleep*"}, Aborts: true},
	}
	res := run(t, request)
	checkCases(t, res, "coll/sh -n 1 false: skip", "coll/sh -n 1 true: pass", "coll/sh -n 1 sleep,999: skip")
	if checkContains(t, text(res), "known failure, whatever the machine", "It is false.", "It sleeps."); !res.Passed() {
		t.Error(text(res))
	}

	request.Recipe.KnownBugs[0].Cases = append(request.Recipe.KnownBugs[0].Cases, "upstream/coll/sh * true")
	res = run(t, request)
	if checkContains(t, text(res), "known-bug-gone (fatal): upstream/coll/sh * true passed"); res.Passed() {
		t.Error(text(res))
	}
}

func TestUpstreamSaysHowAFailureFaresOnOtherMachines(t *testing.T) {
	t.Parallel()
	request := upstreamRequest(t, "mpich", shellSuite("sh 1 arg=false\nsh 1 arg=$STATUS"))
	request.Env, request.Facts = append(os.Environ(), "STATUS=true"), []facts.Node{{Facts: facts.Facts{Arch: "first"}}}
	run(t, request)
	request.Env, request.Facts = append(os.Environ(), "STATUS=false"), []facts.Node{{Facts: facts.Facts{Arch: "second"}}}
	request.Upstream.Dir, request.Upstream.PeerDirs = t.TempDir(), []string{request.Upstream.Dir}
	checkContains(t, text(run(t, request)),
		"false: crash: the job ended with status 1; it fails on first too\n", "$STATUS: crash: the job ended with status 1; it passes on first\n")
}

func TestMakeCheckIsBuiltInTheTreeAndRunOnTheNode(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "make")
	objects := writeFiles(t, map[string]string{
		"t/support/Makefile": "check:\n\techo '#define ONE 1' >one.h\nclean:\n\trm -f one.h\n",
		"t/asm/Makefile":     "TESTS = exits\nexits: exits.c\n\tmkdir -p .libs && cc -o .libs/exits exits.c && touch exits\nclean:\n",
		"t/asm/exits.c":      "#include <stdlib.h>\n#include \"../support/one.h\"\nint main(int n, char **v) { return ONE * atoi(v[1]); }\n",
		"t/class/Makefile":   "TESTS = broken\nbroken:\n\tfalse\nclean:\n",
	})
	request := upstreamRequest(t, "openmpi", shellSuite("sh 1 arg=true"), "check")
	request.Recipe.MakeCheck = &recipe.MakeCheck{
		Support: []string{"t/support"}, Folders: []string{"t/asm", "t/class", "t/absent"}, Runs: map[string][]string{"asm": {"0", "1", "77"}},
	}
	checkContains(t, text(run(t, request)), "skip  make check needs the tree in which mpiport built the install")
	request.Upstream.OpenTree = func(context.Context) (upstream.BuildTree, func(), error) {
		return upstream.BuildTree{Objects: objects, Env: os.Environ()}, func() {}, nil
	}
	checkCases(t, run(t, request), "check/asm/exits 0: pass", "check/asm/exits 1: fail crash", "check/asm/exits 77: skip", "check/class/broken: fail launch")
}
