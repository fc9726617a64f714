package postmortem

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/testtext"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a node that has testdata/ranks.c.
type fixture struct {
	node    node.Node
	program string
	*Examiner
}

func newFixture(t *testing.T, spec string, target node.Target, compiler ...string) fixture {
	t.Helper()
	testenv.Need(t, "gdb")
	dir := t.TempDir()
	args := slices.Concat(compiler[1:], []string{"-g", "-o", filepath.Join(dir, "ranks"), "testdata/ranks.c"})
	if output, err := exec.Command(testenv.Need(t, compiler[0]), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	cache, err := os.UserCacheDir()
	check(t, err)
	n, err := kinds.Open(t.Context(), nodespec.MustParse(spec), node.Options{Target: target, CacheDir: filepath.Join(cache, "mpiport-test")})
	check(t, err)
	t.Cleanup(func() { check(t, n.Close()) })
	there, err := n.Provide(t.Context(), dir)
	check(t, err)
	return fixture{n, filepath.Join(there, "ranks"), &Examiner{Dir: filepath.Join(t.TempDir(), "cores"), RankVariables: []string{"PMI_RANK"}}}
}

type writerFunc func([]byte)

func (w writerFunc) Write(data []byte) (int, error) {
	w(data)
	return len(data), nil
}

// fail runs a rank for each state. It gives up on them once all that wait are asleep, or else when all have ended.
func (s fixture) fail(t *testing.T, states ...string) (found *result.Postmortem, text string) {
	t.Helper()
	const launcher = `program=$1; shift; rank=0
		for state; do
			if [ $state = crash ]; then PMI_RANK=$rank "$program" $state; else
				PMI_RANK=$rank "$program" $state >said$rank & pid=$!
				until grep -qs waiting said$rank && grep -q '^State:.S' /proc/$pid/status; do sleep 0.1; done
			fi
			rank=$((rank + 1))
		done
		[ -z "$pid" ] || { echo stuck; wait; }; exit 1`
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, _ = s.node.Run(ctx, node.Job{
		Args: append([]string{"sh", "-c", launcher, "sh", s.program}, states...),
		Output: writerFunc(func(data []byte) {
			if strings.Contains(string(data), "stuck") {
				giveUp()
			}
		}),
		Examine: func(sessions []node.Session) {
			job := Job{Name: fmt.Sprint("job", s.jobs), Sessions: sessions}
			if ctx.Err() != nil {
				job.Hung = []string{s.program}
			}
			found = s.Examine(t.Context(), job)
		},
	})
	if found == nil {
		t.Fatal("the job was not examined")
	}
	return found, testtext.Postmortem(found)
}

func checkContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s fixture) checkHang(t *testing.T) {
	t.Helper()
	report, text := s.fail(t, "wait", "wait", "sleep", "wait")
	if len(report.Backtraces) != 2 || len(report.Cores) != 4 || !strings.HasPrefix(text, "rank 2 on") {
		t.Errorf("want the odd rank, then the others as one:\n%s", text)
	}
	checkContains(t, text, "ranks 0-1,3 on", "still running", "wait_here at testdata/ranks.c:13", "sleep_here at testdata/ranks.c:16")
}

func (s fixture) checkCrash(t *testing.T) {
	t.Helper()
	report, text := s.fail(t, "crash")
	if strings.Contains(text, "no core: ") {
		testenv.Lacks(t, "%s", text)
	}
	checkContains(t, text, "rank 0 on", "died of SIGSEGV", "#0  fall_over at testdata/ranks.c:6", "#1  main at")
	if len(report.Cores) != 1 {
		t.Fatalf("want one core:\n%s", text)
	}
	output, _ := exec.Command("sh", "-c", report.Cores[0].Debug+" -nx -batch -ex 'print count'").CombinedOutput()
	checkContains(t, string(output), "$1 = 2")
}

func TestLocal(t *testing.T) {
	t.Parallel()
	s := newFixture(t, "local", node.Target{}, "cc")
	s.checkHang(t)
	s.checkCrash(t)
}

func TestQEMUUser(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		testenv.Lacks(t, "this test emulates aarch64 on x86_64")
	}
	testenv.Need(t, "qemu-aarch64-static")
	testenv.Need(t, "gdb-multiarch")
	s := newFixture(t, "qemu-user", node.Target{
		Arch: "aarch64", Loader: "/lib/ld-linux-aarch64.so.1", Sysroot: "/usr/aarch64-linux-gnu", Emulator: node.Emulator{Arch: "aarch64", CPU: "cortex-a57"},
	}, "aarch64-linux-gnu-gcc")
	s.checkCrash(t)
	_, text := s.fail(t, "sleep")
	checkContains(t, text, "still running", "#1  ", "main at testdata/ranks.c")

	// Debian's plain gdb opens another architecture's core, and can read nothing in it.
	dir := t.TempDir()
	check(t, os.Symlink(testenv.Need(t, "gdb"), filepath.Join(dir, "gdb")))
	s.Examiner = &Examiner{Dir: filepath.Join(dir, "cores"), RankVariables: s.RankVariables, Env: []string{"PATH=" + dir}}
	report, text := s.fail(t, "crash")
	checkContains(t, text, "rank 0 on", "died of SIGSEGV", "gdb cannot read them; install gdb-multiarch")
	if len(report.Backtraces) != 0 {
		t.Errorf("want no backtrace:\n%s", text)
	}
}

// The guest has no gdb and other libraries than this machine, and runs jobs as an ordinary user.
func TestForeignGuestUnderYama(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"qemu-system-aarch64", "apt-get", "gdb-multiarch"} {
		testenv.Need(t, program)
	}
	s := newFixture(t, "vm:yama=1", node.Target{
		Arch: "aarch64", Loader: "/lib/ld-linux-aarch64.so.1", Sysroot: "/usr/aarch64-linux-gnu", Emulator: node.Emulator{Arch: "aarch64", CPU: "cortex-a57"},
		VM: nodespec.VMDefinition{Machine: "virt", Console: "ttyAMA0", DebianArch: "arm64", KernelPackage: "linux-image-arm64"},
	}, "aarch64-linux-gnu-gcc")
	s.checkHang(t)
	s.checkCrash(t)
	// A rank that could not be attached to would have been ended by a signal instead.
	texts, _ := filepath.Glob(filepath.Join(s.Dir, "job0.*.txt"))
	for _, path := range texts {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "SIGTRAP") {
			t.Errorf("no snapshot was taken:\n%s", text)
		}
	}
}

func TestWithoutGDBCoresAreKeptWithinLimits(t *testing.T) {
	s := newFixture(t, "local", node.Target{}, "cc")
	t.Setenv("PATH", t.TempDir())
	report, text := s.fail(t, strings.Fields(strings.Repeat("wait ", maxKeptPerJob+2))...)
	files, err := os.ReadDir(s.Dir)
	check(t, err)
	if len(report.Backtraces) != 0 || len(report.Cores) != maxKeptPerJob || len(files) != maxKeptPerJob {
		t.Errorf("%d files, and:\n%s", len(files), text)
	}
	checkContains(t, text, "no backtrace: gdb is not on PATH", "not every core is kept")

	whole, err := os.ReadFile(report.Cores[0].Path)
	check(t, err)
	for size := len(whole) / 2; size > 0; size /= 2 {
		check(t, os.WriteFile(report.Cores[0].Path, whole[:size], 0o600))
		if _, err := readCore(report.Cores[0].Path); err == nil {
			t.Errorf("a core that was cut to %d of %d bytes passes for whole", size, len(whole))
		}
	}
}
