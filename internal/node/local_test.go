package node_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node"
)

func TestExits(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	for _, c := range []struct {
		job    node.Job
		exit   node.Exit
		output string
	}{
		{script("echo a; echo b >&2; echo c; exit 3"), node.Exit{Code: 3}, "a\nb\nc\n"},
		{script("kill -SEGV $$"), node.Exit{Code: 139, Signal: "SIGSEGV"}, ""},
		{script("kill -KILL 0"), node.Exit{Code: 137, Signal: "SIGKILL"}, ""},
		{script("kill -INT $$"), node.Exit{Code: 130, Signal: "SIGINT"}, ""},
		{node.Job{Args: []string{"no-such-program"}}, node.Exit{Code: 127}, "no-such-program"},
		{node.Job{Args: []string{"printf", "[%s]", "", "$(id) 'a\n", "\xff"}}, node.Exit{}, "[][$(id) 'a\n][\xff]"},
	} {
		var output bytes.Buffer
		c.job.Output = &output
		exit, err := n.Run(t.Context(), c.job)
		if err != nil || exit != c.exit || !strings.Contains(output.String(), c.output) {
			t.Errorf("%q: %+v, %v, %q; want %+v, %q", c.job.Args, exit, err, &output, c.exit, c.output)
		}
	}
}

func TestMarksAndEnvironment(t *testing.T) {
	t.Setenv("FROM_CALLER", "inherited")
	n := openNode(t, "", node.Options{})
	job := script(`ls -A; ls -A "$SHM"; mkdir -p a/b; chmod 500 a; echo "$FROM_CALLER" "$1" "$TMPDIR" "$(pwd)" "$SHM"`, node.ScratchMark)
	job.Env = []string{"SHM=" + node.SharedMemoryMark}
	got := strings.Fields(outputOf(t, n, job))
	if len(got) != 5 || got[0] != "inherited" || got[1] != got[2] || got[1] != got[3] || filepath.Dir(got[4]) != "/dev/shm" {
		t.Fatalf("got %q", got)
	}
	for _, dir := range []string{filepath.Dir(got[1]), got[4]} {
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s is left", dir)
		}
	}
}

func TestConcurrentJobsGetAllTheirOutput(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	var jobs sync.WaitGroup
	for range 4 {
		jobs.Go(func() {
			var stdout, stderr bytes.Buffer
			job := script("head -c 3000000 /dev/zero; echo done >&2")
			job.Output, job.Errors = &stdout, &stderr
			if _, err := n.Run(t.Context(), job); err != nil || stdout.Len() != 3000000 || stderr.String() != "done\n" {
				t.Errorf("%v, %d bytes, %q", err, stdout.Len(), &stderr)
			}
		})
	}
	jobs.Wait()
}

func TestRemoteShellActsAsSSH(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	got := outputOf(t, n, script(`
		x=$("$1" -x -o A=b "me@$2" -q echo one '&&' exit 7); echo "$x $?"
		"$1" "$2" head -c 2000000 /dev/zero | wc -c
		"$1" elsewhere true 2>&1; echo $?`, node.RemoteShellMark, n.Hosts()[0]))
	want := "one 7\n2000000\nmpiport: cannot start a command on elsewhere: it is not one of this job's hosts\n255"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusals(t *testing.T) {
	here := architecture.OfThisMachine()
	for _, c := range []struct {
		spec string
		o    node.Options
		want string
	}{
		{"locl", node.Options{}, `did you mean "local"`},
		{"qemu", node.Options{}, "qemu-user"},
		{"ssh:-oProxyCommand=x", node.Options{}, "not a host name"},
		{"ssh:n[1-2]", node.Options{Nodes: 3}, "3 hosts are wanted"},
		{"slurm:--x", node.Options{}, "not a partition's name"},
		{"local:x", node.Options{}, "takes no settings"},
		{"local", node.Options{Nodes: 2}, "is one host"},
		{"local", node.Options{Target: node.Target{Arch: "vax"}}, "cannot run vax programs"},
		{"local", node.Options{Target: node.Target{Arch: "vax", RunsOn: []string{here}, Loader: "/lib/ld-vax.so"}}, "/lib/ld-vax.so is missing"},
		{"qemu-user", node.Options{}, "use --on local"},
	} {
		if _, err := node.Open(t.Context(), c.spec, c.o); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v; want a usage error with %q", c.spec, err, c.want)
		}
	}
}
