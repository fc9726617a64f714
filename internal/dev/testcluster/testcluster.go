// Package testcluster starts a real cluster for a test, in private namespaces.
//
// Hosts n1 and n2 each have their own network, processes, /tmp, /var/tmp and /dev/shm,
// an sshd, and a slurmd if asked. On n2, /tmp is noexec and the login shell is a noisy tcsh.
// ssh also knows these names:
//
//	a1, a2, ...  n1 again
//	unknown-key  n1, but with no known host key
//	dead         an address where nobody is
//	slow         a connection that never answers
//
// Slurm has the partitions main; second, with n2 alone; and closed, where jobs wait for ever.
package testcluster

import (
	"bufio"
	_ "embed" // for the script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

//go:embed cluster.sh
var script string

const startTimeout = 2 * time.Minute

// Cluster is a running cluster.
type Cluster struct {
	// Shared is a directory that the test and all hosts see at one path.
	Shared string
	// Bin holds ssh and Slurm's commands, wrapped to run on the cluster's network. It leads PATH.
	Bin string
}

// WithSSH starts a cluster that lasts as long as the test. It sets PATH, so the test cannot be parallel.
func WithSSH(t testing.TB) Cluster { return start(t, false, 2) }

// WithHosts is WithSSH with hosts n1 to nCOUNT. Each is 10.77.0.N on its eth0, and those after n2 are like n1.
func WithHosts(t testing.TB, count int) Cluster { return start(t, false, count) }

// WithSlurm is WithSSH, with munge and Slurm as well.
func WithSlurm(t testing.TB) Cluster { return start(t, true, 2) }

func start(t testing.TB, withSlurm bool, hosts int) Cluster {
	t.Helper()
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	needs, clients := []string{"sshd", "ssh-keygen", "tcsh", "ip", "unshare", "nsenter"}, []string{"ssh"}
	if withSlurm {
		needs = append(needs, "munged", "slurmctld", "slurmd")
		clients = append(clients, "srun", "salloc", "squeue", "scancel", "scontrol", "sinfo")
	}
	for _, program := range append(needs, clients...) {
		testenv.Need(t, program)
	}
	if os.Geteuid() != 0 {
		testenv.Lacks(t, "a test cluster needs root, as sshd and slurmd do")
	}
	if output, err := exec.Command("unshare", "--pid", "--fork", "--net", "--mount", "true").CombinedOutput(); err != nil {
		testenv.Lacks(t, "a test cluster needs namespaces: %s", output)
	}
	// Run from inside a real Slurm job, the test must not be drawn to that.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "SALLOC_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	c := Cluster{Shared: t.TempDir(), Bin: t.TempDir()}
	pid := boot(t, c.Shared, withSlurm, hosts)
	for _, client := range clients {
		wrap(t, c.Bin, client, pid)
	}
	t.Setenv("PATH", c.Bin+":"+os.Getenv("PATH"))
	return c
}

// boot returns a process that is in the namespaces of the cluster's head.
func boot(t testing.TB, shared string, withSlurm bool, hosts int) int {
	t.Helper()
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "start.log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command("unshare", "--pid", "--fork", "--kill-child", "--net", "--mount", "--uts", "--ipc",
		"sh", "-c", script, "cluster", dir, shared, strconv.FormatBool(withSlurm), strconv.Itoa(hosts))
	cmd.Stderr = log
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait()
		if t.Failed() {
			showLogs(t, dir)
		}
	})
	defer time.AfterFunc(startTimeout, func() { _ = cmd.Process.Kill() }).Stop()
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the cluster did not start: %q, %v", line, err)
	}
	return cmd.Process.Pid
}

func wrap(t testing.TB, bin, client string, pid int) {
	t.Helper()
	program := testenv.Need(t, client)
	if client == "ssh" {
		program += " -F /run/cluster/ssh_config"
	}
	text := fmt.Sprintf("#!/bin/sh\nexport SLURM_CONF=/run/cluster/slurm.conf\nexec nsenter --target %d --net --mount --uts %s \"$@\"\n", pid, program)
	must(t, os.WriteFile(filepath.Join(bin, client), []byte(text), 0o755))
}

func showLogs(t testing.TB, dir string) {
	logs, _ := filepath.Glob(filepath.Join(dir, "*.log"))
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		t.Logf("%s ends:\n%s", filepath.Base(log), text[max(0, len(text)-1500):])
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Shell runs an sh script on a host by plain ssh, and returns what it prints.
func (Cluster) Shell(t testing.TB, host, script string) string {
	t.Helper()
	const marker = "--- output ---\n"
	cmd := exec.Command("ssh", host, "/bin/sh")
	cmd.Stdin = strings.NewReader("printf %s '" + marker + "'\n" + script)
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("on %s: %s: %v\n%s", host, script, err, output)
	}
	_, printed, _ := strings.Cut(string(output), marker)
	return strings.TrimSpace(printed)
}
