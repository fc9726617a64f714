package smoke

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// byHand returns what a line prints in a shell, however it ends.
func byHand(t *testing.T, line string) string {
	t.Helper()
	output, _ := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
	return string(output)
}

func builtTrouble(t *testing.T, stack string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "my program")
	if output, err := exec.Command(testenv.Need(t, "mpicc."+stack), "-g", "-o", program, "testdata/trouble.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

var awkwardWords = []string{"echo", "{scratch}", ":", "", `it's "so" $HOME`, "-n", "*"}

const awkwardEcho = `<{scratch}> <:> <> <it's "so" $HOME> <-n> <*>`

// echoOptions give more input than Hydra would forward.
func echoOptions(t *testing.T, stack string) Options {
	input := filepath.Join(writeFiles(t, map[string]string{"input": strings.Repeat("\x00\xff\r\n", 1<<18)}), "input")
	return Options{Program: builtTrouble(t, stack), Arguments: awkwardWords, Stdin: input}
}

func checkEcho(t *testing.T, res result.Smoke) {
	t.Helper()
	if !res.Passed() {
		t.Fatal(text(res))
	}
	checkContains(t, string(must(os.ReadFile(res.Tests[0].Log))(t)), "rank 0 of 2 read 1048576 "+awkwardEcho, "rank 1 of 2 read 0 "+awkwardEcho)
}

func TestExecutableGetsItsArgumentsAndInput(t *testing.T) {
	t.Parallel()
	checkEcho(t, run(t, debianRequest(t, "mpich", echoOptions(t, "mpich"))))
}

func TestExecutableOfAnotherKind(t *testing.T) {
	t.Parallel()
	for stack, other := range map[string]string{"mpich": "openmpi", "openmpi": "mpich"} {
		s := must(newSession(debianRequest(t, stack, Options{Program: builtTrouble(t, other)})))(t)
		if err := s.placeExecutable(t.TempDir()); err != nil {
			t.Fatal(err)
		}
		if c := must(s.runProgram(t.Context()))(t); c.Failure != result.Launch || len(s.findings) != 1 || !strings.Contains(c.Reason, "is linked to libmpi") {
			t.Errorf("%s: %+v, %+v", stack, c, s.findings)
		}
	}

	foreign := []byte(foreignLibrary)
	foreign[27] = 1 // an entry point
	request := debianRequest(t, "mpich", Options{Program: filepath.Join(writeFiles(t, map[string]string{"a.out": string(foreign)}), "a.out")})
	if _, err := Run(t.Context(), request); !usage.Is(err) || !strings.Contains(err.Error(), "architecture 68k (32-bit, big-endian)") {
		t.Errorf("got %v", err)
	}
}

func TestCrashCanBeChasedAndRunAgain(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "gdb")
	res := run(t, debianRequest(t, "openmpi", Options{Program: "testdata/trouble.c", Arguments: []string{"crash"}}))
	checkContains(t, byHand(t, res.Tests[0].Rerun), "exited on signal 11")
	if strings.Contains(text(res), "no core: ") {
		testenv.Lacks(t, "%s", text(res))
	}
	checkContains(t, text(res), "rank 1 on", "died of SIGSEGV", "#0  fall_over at", "trouble.c:7", "rerun: ")
}

func onCluster(t *testing.T, spec string, request Request) Request {
	t.Helper()
	cache := filepath.Join(must(os.UserCacheDir())(t), "mpiport-test")
	request.Node = must(kinds.Open(t.Context(), nodespec.MustParse(spec), node.Options{CacheDir: cache, Nodes: 2}))(t)
	t.Cleanup(func() { request.Node.Close() })
	request.Facts = must(survey.Probe(t.Context(), request.Node, survey.Options{}))(t).Nodes
	return request
}

// prepared compiles once for several launches.
func prepared(t *testing.T, request Request) *session {
	t.Helper()
	s := must(newSession(request))(t)
	if err := s.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// untilStuck calls a job hung once its ranks have said that they are, and not by the clock.
type untilStuck struct {
	s     *session
	ranks int
}

func (u *untilStuck) hear(line string) (progress, decided bool) {
	if u.ranks -= strings.Count(line, "stuck"); u.ranks == 0 {
		u.s.Timeout = time.Second
	}
	return true, false
}

func checkHangOnTwoHosts(t *testing.T, s *session, cluster testcluster.Cluster) {
	t.Helper()
	testenv.Need(t, "gdb")
	job := s.job(defaultTransport, 2, []string{filepath.Join(s.nodePrograms, programTest), "hang"})
	end := must(s.launch(t.Context(), "hang", job, &untilStuck{s, 4}))(t)
	s.Timeout = 2 * time.Minute
	checkContains(t, strings.Join(aftermathLines(end.aftermath), "\n"), "rank 3 on n2 still running", "sleep_for_ever at", "ranks 0-2 on n1 and n2", "rerun: mpiport smoke --on=")
	for _, host := range s.hosts {
		if left := cluster.Shell(t, host, "grep -lx program /proc/[0-9]*/comm | sed 's/comm$/status/' | xargs -r grep '^State:.[^Z]'; true"); left != "" {
			t.Errorf("ranks are left on %s: %s", host, left)
		}
	}
}

func TestRanksOverSSH(t *testing.T) {
	cluster := testcluster.WithSSH(t)
	s := prepared(t, onCluster(t, "ssh:n1,n2", debianRequest(t, "openmpi", echoOptions(t, "openmpi"))))
	c := must(s.runProgram(t.Context()))(t)
	checkEcho(t, result.Smoke{Tests: []result.Test{{Outcome: c.Outcome}}})
	checkHangOnTwoHosts(t, s, cluster)

	job := s.job(defaultTransport, 1, []string{filepath.Join(s.nodePrograms, programTest), "crash"})
	report := strings.Join(aftermathLines(must(s.launch(t.Context(), "crash", job, &excerpt{}))(t).aftermath), "\n")
	if strings.Contains(report, "no core: ") {
		testenv.Lacks(t, "%s", report)
	}
	checkContains(t, report, "rank 1 on n2 died of SIGSEGV", "fall_over at", "core: "+s.WorkDir)
}

func TestDirectLaunch(t *testing.T) {
	cluster := testcluster.WithSlurm(t)
	request := onCluster(t, "slurm", debianRequest(t, "openmpi", Options{}))
	for stack, plugins := range map[string]struct{ right, wrong string }{"openmpi": {"pmix", "none"}, "mpich": {"pmi2", "pmix"}} {
		request.Install, request.WorkDir = debianRequest(t, stack, Options{}).Install, t.TempDir()
		request.Options = echoOptions(t, stack)
		request.Launcher, request.Timeout = "srun", 2*time.Minute
		s := prepared(t, request)
		startup := stepsFor([]string{startupTest}, defaultTransport)
		c := must(s.runSteps(t.Context(), defaultTransport, 1, startup))(t)[0]
		if c.Verdict != result.Pass || len(c.ranks) != 2 || c.ranks[1].Host != "n2" || s.launcher.plugin.Name != plugins.right {
			t.Fatalf("%s: %+v under %s", stack, c, s.launcher.plugin.Name)
		}
		// Debian's MPICH can hang in MPI_Finalize between hosts, in a program that is not ours.
		if stack == "openmpi" {
			checkEcho(t, result.Smoke{Tests: []result.Test{{Outcome: must(s.runProgram(t.Context()))(t).Outcome}}})
			checkHangOnTwoHosts(t, s, cluster)
		}

		s.Launcher, s.findings = "srun:"+plugins.wrong, nil
		if err := s.chooseLauncher(); err != nil {
			t.Fatal(err)
		}
		c = must(s.runSteps(t.Context(), defaultTransport, 1, startup))(t)[0]
		findings := s.diagnoser().Explain(t.Context(), []result.Test{{Name: startupTest, Cases: []result.Case{c.Case}}}, s.findings)
		if c.Failure != result.Launch || len(findings) == 0 || findings[0].ID != postmortem.LauncherMismatch {
			t.Fatalf("%s: %+v, %+v", stack, c, findings)
		}
		checkContains(t, findings[0].Remedy, "Start it with srun --mpi="+plugins.right)
	}
}
