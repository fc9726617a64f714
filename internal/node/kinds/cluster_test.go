package kinds_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/survey"
)

var bothHosts = []string{"n1", "n2"}

func TestSSH(t *testing.T) {
	cluster := testcluster.WithSSH(t)
	t.Run("open", func(t *testing.T) {
		n := openNode(t, "ssh:n[1-2]", node.Options{CacheDir: cacheDir})
		t.Run("probes", func(t *testing.T) { checkProbes(t, n) })
		t.Run("arguments stay text", func(t *testing.T) {
			word := "a  $(reboot) `b` 'c' \"d\" !e \\\n*"
			if got := outputOf(t, n, node.Job{Hosts: []string{"n2"}, Args: []string{"printf", "%s", word}}); got != word {
				t.Errorf("got %q", got)
			}
		})
		t.Run("a login has its own environment", func(t *testing.T) { checkEnv(t, n, "job") })
		t.Run("TryDir", func(t *testing.T) { checkTryDir(t, cluster, n) })
		t.Run("directories", func(t *testing.T) { checkDirs(t, cluster, n) })
	})
	t.Run("a shared probe runs in place", func(t *testing.T) {
		if output, err := exec.Command("cp", "-r", cacheDir+"/.", cluster.Shared).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		n := openNode(t, "ssh:n2", node.Options{CacheDir: cluster.Shared})
		if got := outputOf(t, n, node.Job{Args: []string{"readlink", "-f", node.ProbeMark}}); !strings.HasPrefix(got, cluster.Shared) {
			t.Errorf("the probe is %s", got)
		}
	})
	t.Run("a host lost in a job", func(t *testing.T) {
		job := script(`"$1" n2 'kill -KILL $(cut -d" " -f4 /proc/$PPID/stat)'; sleep 600`, node.RemoteShellMark)
		job.Hosts, job.Timeout = bothHosts, 2*time.Minute
		_, err := openNode(t, "ssh:n1,n2", node.Options{CacheDir: cacheDir}).Run(t.Context(), job)
		if err == nil || !strings.HasPrefix(err.Error(), "n2: lost the connection") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("bad hosts cost their own rows", checkBadHosts)
	t.Run("killed driver", func(t *testing.T) { checkKilledDriver(t, cluster, "ssh:n1,n2") })
}

func TestSlurm(t *testing.T) {
	cluster := testcluster.WithSlurm(t)
	queue := func() string { return squeue(t, "--states=pending,running") }
	t.Run("open", func(t *testing.T) {
		cpus := min(2, len(strings.Fields(cluster.Shell(t, "n1", "seq $(nproc)"))))
		n := openNode(t, "slurm:main", node.Options{
			CacheDir: cacheDir, Nodes: 2, PerNode: cpus, Slurm: nodespec.Allocation{Account: "porting", TimeLimit: 610 * time.Second},
		})
		if got := squeue(t, "--format=%N %a %l"); got != "n[1-2] porting 11:00" {
			t.Errorf("the job is %q", got)
		}
		if got := outputOf(t, n, script("seq $(nproc)")); len(strings.Fields(got)) < cpus {
			t.Errorf("a job has CPUs %q of the allocation's %d", got, cpus)
		}
		t.Run("probes", func(t *testing.T) { checkProbes(t, n) })
		t.Run("the caller's environment is exported", func(t *testing.T) { checkEnv(t, n, "module job") })
		t.Run("TryDir", func(t *testing.T) { checkTryDir(t, cluster, n) })
		if jobs := strings.Fields(squeue(t, "--states=all", "--format=%T")); !slices.Equal(jobs, []string{"RUNNING"}) {
			t.Errorf("after probing and testing, Slurm has seen the jobs %q", jobs)
		}
		t.Run("inside an allocation", func(t *testing.T) {
			id := squeue(t, "--format=%i")
			t.Setenv("SLURM_JOB_ID", id)
			t.Setenv("SLURM_JOB_NODELIST", "n[1-2]")
			t.Setenv("SLURM_NTASKS", "4")
			job := script(`echo "$(hostname) $SLURM_JOB_ID $SLURM_NODELIST"`)
			job.Hosts = []string{"n2"}
			if got := outputOf(t, openNode(t, "slurm", node.Options{CacheDir: cacheDir}), job); got != "n2 "+id {
				t.Errorf("got %q in job %s", got, id)
			}
		})
		if queue() == "" {
			t.Error("closing the inner node released the outer one's allocation")
		}
		if err := n.Close(); err != nil { // and again when the test ends
			t.Error(err)
		}
	})
	if left := queue(); left != "" {
		t.Errorf("not released: %s", left)
	}
	t.Run("refused", func(t *testing.T) {
		_, err := kinds.Open(t.Context(), nodespec.MustParse("slurm"), node.Options{Slurm: nodespec.Allocation{Reservation: "none"}})
		if err == nil || !strings.Contains(err.Error(), "reservation") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("cancelled", func(t *testing.T) {
		job := script("echo started; sleep 600")
		job.Timeout = 2 * time.Minute
		job.Output = writerFunc(func(string) { _ = exec.Command("scancel", "--name=mpiport").Run() })
		_, err := openNode(t, "slurm", node.Options{CacheDir: cacheDir}).Run(t.Context(), job)
		if _, ofNode := errors.AsType[*node.Error](err); !ofNode || !strings.Contains(err.Error(), "the allocation has ended") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("leaving the queue", func(t *testing.T) {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			d := startDriver(t, "slurm:closed", script("true"))
			d.await(t, "queued and waiting")
			d.signal(t, sig)
			eventuallyNone(t, queue)
		}
	})
	t.Run("killed driver", func(t *testing.T) {
		checkKilledDriver(t, cluster, "slurm")
		eventuallyNone(t, queue)
	})
}

func squeue(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("squeue", append(args, "--noheader")...).CombinedOutput()
	if err != nil {
		t.Fatalf("squeue: %v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func probeRows(t *testing.T, n node.Node, o survey.Options) []facts.Node {
	t.Helper()
	report, err := survey.Probe(t.Context(), n, o)
	if err != nil || len(report.Nodes) != len(n.Hosts()) {
		t.Fatalf("%+v, %v", report, err)
	}
	return report.Nodes
}

func checkProbes(t *testing.T, n node.Node) {
	for i, row := range probeRows(t, n, survey.Options{}) {
		if row.Error != "" || row.Name != bothHosts[i] || row.Facts.Hostname.Name != row.Name || row.Facts.CMA.Access == "" {
			t.Errorf("row %d: %+v", i, row)
		}
	}
}

func checkEnv(t *testing.T, n node.Node, want string) {
	job := script("echo $FROM_MODULE $FROM_JOB")
	job.CallerEnv, job.Env = append(os.Environ(), "FROM_MODULE=module"), []string{"FROM_JOB=job"}
	if got := outputOf(t, n, job); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func checkTryDir(t *testing.T, cluster testcluster.Cluster, n node.Node) {
	o := node.Options{CacheDir: cacheDir, Target: node.Target{Arch: architecture.OfThisMachine()}}
	for _, dir := range []string{cluster.Shared, t.TempDir()} {
		if err := node.TryDir(t.Context(), n, o, dir); err != nil {
			t.Error(err)
		}
	}
}

func checkBadHosts(t *testing.T) {
	silent := probeRows(t, openNode(t, "ssh:slow,dead", node.Options{}), survey.Options{Timeout: 200 * time.Millisecond})
	if silent[0].Error != "no answer within 200ms" || silent[1].Error == "" {
		t.Errorf("%+v", silent)
	}
	n := openNode(t, "ssh:nameless,unknown-key,n1", node.Options{CacheDir: cacheDir})
	rows := probeRows(t, n, survey.Options{})
	if !strings.Contains(rows[0].Error, "Could not resolve") || !strings.Contains(rows[1].Error, "Host key verification failed") || rows[2].Error != "" {
		t.Errorf("%+v", rows)
	}
	if _, err := n.Provide(t.Context(), t.TempDir()); err != nil {
		t.Error(err)
	}
	if _, err := n.Run(t.Context(), node.Job{Hosts: []string{"n1", "unknown-key"}, Args: []string{"true"}}); err == nil || !strings.HasPrefix(err.Error(), "unknown-key: ") {
		t.Errorf("a job with a bad host gave %v", err)
	}
}

func provide(t *testing.T, n node.Node, dir string) string {
	t.Helper()
	path, err := n.Provide(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func checkDirs(t *testing.T, cluster testcluster.Cluster, n node.Node) {
	if got := provide(t, n, cluster.Shared); got != cluster.Shared {
		t.Errorf("a shared directory was copied to %s", got)
	}
	dir := filepath.Join(cluster.Shared, "only-n1")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "a b"), []byte("#!/bin/sh\nhostname\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(dir, "a b"), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	// A directory of the same name is not the same directory.
	cluster.Shell(t, "n2", "mount -t tmpfs other "+dir)
	path := provide(t, n, dir)
	if again := provide(t, n, dir); again != path {
		t.Errorf("an unchanged directory went to %s and then to %s", path, again)
	}
	if got := cluster.Shell(t, "n1", "readlink "+path); got != dir {
		t.Errorf("n1 shares the directory, yet %s leads to %q", path, got)
	}
	for _, host := range bothHosts {
		if got := outputOf(t, n, node.Job{Hosts: []string{host}, Args: []string{path + "/link"}}); got != host {
			t.Errorf("%s printed %q", host, got)
		}
	}
}

// checkKilledDriver also finds whatever the tests before it left on the hosts.
func checkKilledDriver(t *testing.T, cluster testcluster.Cluster, spec string) {
	leaky := filepath.Join(cluster.Shared, "leaky")
	if output, err := exec.Command("cp", compileC(t, "cc", "leaky.c"), leaky).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	d := startDriver(t, spec, script(`"$1" n2 "$2" junk hang & "$2" junk hang`, node.RemoteShellMark, leaky))
	d.await(t, "ready")
	d.await(t, "ready")
	left := func(host string) string {
		return cluster.Shell(t, host, `grep -l '^leaky' /proc/[0-9]*/comm; ls /dev/shm; sed 1d /proc/sysvipc/shm
			find /tmp /var/tmp ~ -maxdepth 1 -name 'mpiport-*'`)
	}
	if got := left("n2"); !strings.Contains(got, "junk") || !strings.Contains(got, "/comm") {
		t.Fatalf("while the job runs, n2 has only: %s", got)
	}
	d.signal(t, syscall.SIGKILL)
	for _, host := range bothHosts {
		eventuallyNone(t, func() string { return left(host) })
	}
}
