package command_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/tiny"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// useTiny gives the test a home and a site that the cluster's hosts cannot see.
func useTiny(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := tiny.Write(dir); err != nil {
		t.Fatal(err)
	}
	for name, sub := range map[string]string{"MPIPORT_HOME": "home", "MPIPORT_SITE": "site", "MPIPORT_MIRROR": "mirror"} {
		t.Setenv(name, filepath.Join(dir, sub))
	}
	t.Setenv("MPIPORT_SOURCES", "mirror")
	return dir
}

func TestBuildOnAndNeeds(t *testing.T) {
	cluster := testcluster.WithSlurm(t)
	dir := useTiny(t)

	t.Run("over ssh, with no shared directory", func(t *testing.T) {
		c := smokeCell(t, 0, "mpiport", "build", "native", "--stack=tiny", "--with=greeting=from afar", "--build-on=ssh:n2", "--test=startup")
		if c.BuiltOn != "n2" || c.Node != "ssh:n2" || c.Tests[0].Ranks[0].Host != "n2" || !strings.HasPrefix(c.Prefix, dir) {
			t.Fatalf("got %+v", c)
		}
		if out, err := exec.Command(filepath.Join(c.Prefix, "bin/tinyinfo")).Output(); err != nil || !strings.HasPrefix(string(out), "from afar") {
			t.Errorf("the copy says %q, %v", out, err)
		}
		if trees, _ := filepath.Glob(filepath.Join(dir, "home/build/*")); trees != nil {
			t.Errorf("it was built here: %s", trees)
		}
	})

	t.Run("with a host file that only this machine has", func(t *testing.T) {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("hosts", []byte("n1\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		// The hosts have no keys for each other, so n2 gets only as far as asking n1.
		output, _ := exec.Command("mpiport", "build", "native", "--stack=tiny", "--build-on=ssh:n2", "--on=ssh:@hosts").CombinedOutput()
		if !strings.Contains(string(output), "n1 gave no facts: Host key verification failed") {
			t.Errorf("got %s", output)
		}
	})

	t.Run("under Slurm, with a shared home", func(t *testing.T) {
		t.Setenv("MPIPORT_HOME", cluster.Shared)
		c := smokeCell(t, 0, "mpiport", "build", "native", "--stack=tiny", "--build-on=slurm", "--no-smoke")
		if _, err := os.Stat(filepath.Join(c.Prefix, "bin/mpicc")); err != nil || c.BuiltOn == "" || !strings.HasPrefix(c.Prefix, cluster.Shared) {
			t.Errorf("got %+v, %v", c, err)
		}
	})

	t.Run("a library and a C library that the node lacks", func(t *testing.T) {
		c := smokeCell(t, 0, "mpiport", "build", "native", "--stack=tiny", "--no-smoke")
		// The library is linked anew: to one that only this host has, and to a C library of the future.
		script := `echo 'int f(void) { return 0; }' >f.c; echo 'GLIBC_2.999 { global: f; };' >future
			gcc -shared -fPIC -o libonly.so f.c; gcc -shared -fPIC -o libc.so.6 -nostdlib -Wl,-soname,libc.so.6,--version-script=future f.c
			echo 'int f(void); int g(void) { return f(); }' >g.c
			gcc -shared -fPIC -nostdlib -o "$0/lib/libmpi.so" g.c ./libc.so.6 -L. -Wl,--no-as-needed -l:libonly.so`
		link := exec.Command("sh", "-ec", script, c.Prefix)
		link.Dir = t.TempDir()
		if out, err := link.CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		c = smokeCell(t, 1, "mpiport", "smoke", "--prefix", c.Prefix, "--on=ssh:n1,n2")
		for id, evidence := range map[string]string{"missing-library": "libonly.so, which is missing on n1, n2", "glibc-too-old": "GLIBC_2.999 of libc.so.6"} {
			if !slices.ContainsFunc(c.Findings, func(f finding.Finding) bool { return f.ID == id && strings.Contains(f.Evidence, evidence) }) {
				t.Errorf("no %s among %+v", id, c.Findings)
			}
		}
		if len(c.Tests) > 0 || len(c.Findings) != 2 {
			t.Errorf("got %+v", c)
		}
	})
}

func TestMatrixOnSlurm(t *testing.T) {
	testcluster.WithSlurm(t)
	dir := useTiny(t)
	// Slurm passes the home's name on. Each host has its own /var/tmp, and n2 runs nothing in /tmp.
	home, err := os.MkdirTemp("/var/tmp", "mpiport-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	t.Setenv("MPIPORT_HOME", home)
	native := "extends = '" + tiny.Native(t).Name + "'\nstacks = ['tiny']\n"
	for name, text := range map[string]string{
		"s-any":     native,
		"s-second":  native + "slurm.partition = 'second'",
		"s-broken":  native + "cflags = [{flags = ['-fno-such-flag'], why = 'To fail.'}]",
		"s-nowhere": native + "slurm.partition = 'nowhere'",
		"s-foreign": "extends = 's390x'\nstacks = ['tiny']",
		"waiting":   native + "slurm.partition = 'closed'",
	} {
		if err := fsutil.WriteFile(filepath.Join(dir, "site/platforms", name+".toml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("each cell is a job, and the results are gathered", func(t *testing.T) {
		cmd := exec.Command("mpiport", "matrix", "run", "s-*", "--on=slurm", "--test=startup", "--with=greeting=hi", "--time-limit=20m", "--timeout=3m")
		output, _ := cmd.CombinedOutput()
		stored := runs.Store{Dir: filepath.Join(home, "runs")}.All(func(err error) { t.Error(err) })
		if len(stored) != 1 || len(stored[0].Cells) != 5 || cmd.ProcessState.ExitCode() != 1 {
			t.Fatalf("%v, and %d runs\n%s", cmd.ProcessState, len(stored), output)
		}
		anywhere, broken, foreign, nowhere, second := stored[0].Cells[0], stored[0].Cells[1], stored[0].Cells[2], stored[0].Cells[3], stored[0].Cells[4]
		for name, holds := range map[string]bool{
			"the default partition":    anywhere.Outcome == runs.Pass && anywhere.Node == "slurm:main" && anywhere.Options["greeting"] == "hi",
			"the platform's partition": second.Outcome == runs.Pass && second.BuiltOn == "n2" && second.Nodes[0].Name == "n2" && fsutil.Exists(second.Prefix),
			"a failure's logs":         broken.Outcome == runs.Fail && slices.ContainsFunc(broken.Files, func(file string) bool { return filepath.Base(file) == "config.log" }),
			"no node that suits":       foreign.Outcome == runs.NotRun && strings.Contains(foreign.Error, "only s390x nodes"),
			"a partition that is not":  nowhere.Outcome == runs.Fail && strings.Contains(strings.ToLower(nowhere.Error), "invalid partition"),
		} {
			if !holds {
				t.Errorf("%s:\n%s", name, output)
			}
		}
		if jobs := queue(t, "--states=all"); len(jobs) != 3 || !slices.Contains(jobs, "mpiport-s-second-tiny-1.0,second,20:00") {
			t.Errorf("Slurm saw %q", jobs)
		}
	})

	t.Run("an interruption leaves no job", func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), "mpiport", "matrix", "run", "waiting", "--on=slurm")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(2 * time.Minute); len(queue(t, "--states=pending")) == 0; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("no job was submitted")
			}
		}
		_ = errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())
		if left := queue(t, "--states=pending"); cmd.ProcessState.ExitCode() != 130 || len(left) > 0 {
			t.Errorf("%v, with %q in the queue", cmd.ProcessState, left)
		}
	})
}

func queue(t *testing.T, states string) []string {
	t.Helper()
	jobs, err := exec.Command("squeue", "--noheader", states, "--format=%j,%P,%l").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(jobs))
}
