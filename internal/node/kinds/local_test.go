package kinds_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/node/probebin"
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
		{"ssh:n[1-2]", node.Options{Nodes: 3}, "3 hosts are wanted"},
		{"local", node.Options{Nodes: 2}, "is one host"},
		{"local", node.Options{Target: node.Target{Arch: "vax"}}, "cannot run vax programs"},
		{"local", node.Options{Target: node.Target{Arch: "vax", RunsOn: []string{here}, Loader: "/lib/ld-vax.so"}}, "/lib/ld-vax.so is missing"},
		{"qemu-user", node.Options{}, "use --on local"},
	} {
		if _, err := kinds.Open(t.Context(), nodespec.MustParse(c.spec), c.o); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v; want a usage error with %q", c.spec, err, c.want)
		}
	}
}

func TestAJobHasTheCallersEnvironmentThatItIsGiven(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	job := script(`echo "$FROM_MODULE $BOTH"; test "$TMPDIR" = "$1"`, node.ScratchMark)
	job.CallerEnv, job.Env = append(os.Environ(), "FROM_MODULE=gcc", "BOTH=module", "TMPDIR=/elsewhere"), []string{"BOTH=job"}
	if got := outputOf(t, n, job); got != "gcc job" {
		t.Errorf("the job saw %q", got)
	}
	if got := outputOf(t, n, script(`echo "$FROM_MODULE"`)); got != "" {
		t.Errorf("the next job saw %q", got)
	}
}

func TestACommandThatCannotStartIsToldFromOneThatFails(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	text := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(text, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for program, missing := range map[string]bool{"no-such-program": true, "/no/such/program": true, text: false} {
		_, err := n.Run(t.Context(), node.Job{Args: []string{program}})
		if start, ok := errors.AsType[*node.StartError](err); !ok || start.Program != program || start.Missing != missing {
			t.Errorf("%s: %#v", program, err)
		}
	}
	if exit, err := n.Run(t.Context(), script("exit 127")); err != nil || exit.Code != 127 {
		t.Errorf("a script that ran gave %v, %v", exit, err)
	}
}

func TestAProgramIsSoughtInTheJobsPath(t *testing.T) {
	dir := t.TempDir()
	if err := probebin.WriteProgram(filepath.Join(dir, "from-module"), []byte("#!/bin/sh\necho found\n")); err != nil {
		t.Fatal(err)
	}
	job := node.Job{Args: []string{"from-module"}, CallerEnv: []string{"PATH=" + dir}}
	if got := outputOf(t, openNode(t, "local", node.Options{}), job); got != "found" {
		t.Errorf("got %q", got)
	}
}

func TestFailuresOfTheNodeAreTyped(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	_, lostAgent := n.Run(t.Context(), script(`rm -r "${PWD%/*}"; kill -KILL $PPID`))
	notADir := node.TryDir(t.Context(), n, node.Options{}, "/dev/null/home")
	if err := errors.Join(n.Close(), n.Close()); err != nil {
		t.Errorf("closing twice: %v", err)
	}
	_, closed := n.Run(t.Context(), script("true"))
	_, noMachine := kinds.Open(t.Context(), nodespec.MustParse("vm"), node.Options{})
	for i, err := range []error{lostAgent, notADir, closed, noMachine} {
		if _, ok := errors.AsType[*node.Error](err); !ok {
			t.Errorf("failure %d is %#v", i, err)
		}
	}
}

func TestTryDirLeavesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a new, empty home")
	if err := node.TryDir(t.Context(), openNode(t, "local", node.Options{}), node.Options{}, dir); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("%v, %v", left, err)
	}
}
