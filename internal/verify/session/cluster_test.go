package session

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

func TestARankOnEachHostOverSSH(t *testing.T) {
	testcluster.WithSSH(t)
	checkRankOnEachHost(t, "ssh:n[1-2]")
}

func TestARankOnEachHostOfAnAllocation(t *testing.T) {
	testcluster.WithSlurm(t)
	checkRankOnEachHost(t, "slurm")
}

// Debian's MPICH is left out, as it can hang in MPI_Finalize between hosts.
func TestConformanceBetweenHosts(t *testing.T) {
	testcluster.WithSSH(t)
	res := run(t, onCluster(t, "ssh:n[1-2]", debianRequest(t, "openmpi", Options{Nodes: 2, PerNode: 2})))
	passed := func(name string) bool {
		return slices.ContainsFunc(res.Tests, func(test result.Test) bool { return test.Name == name && test.Verdict == result.Pass })
	}
	if !res.Passed() || !passed("messages") || !passed("exchanges") || !passed("atomics") || !passed("threads") {
		t.Fatal(text(res))
	}
}

// checkRankOnEachHost tests the distribution's stacks. The programs are not in a shared directory.
func checkRankOnEachHost(t *testing.T, spec string) {
	n := onCluster(t, spec, Request{}).Node
	for _, stack := range []string{"mpich", "openmpi"} {
		t.Run(stack, func(t *testing.T) {
			spy, request := &launchSpy{Node: n}, debianRequest(t, stack, Options{Tests: []string{"startup"}, Nodes: 2, PerNode: 1})
			request.Node = spy
			if res := run(t, request); !res.Passed() {
				t.Fatalf("%s\n%s", text(res), &spy.output)
			}
			checkContains(t, spy.output.String(), "a rank is on n1", "a rank is on n2")
		})
	}
}

// launchSpy has each rank name its host.
type launchSpy struct {
	node.Node
	programs string
	output   bytes.Buffer
}

func (s *launchSpy) Provide(ctx context.Context, dir string) (path string, err error) {
	s.programs, err = s.Node.Provide(ctx, dir)
	return s.programs, err
}

func (s *launchSpy) Run(ctx context.Context, job node.Job) (node.Exit, error) {
	if at := slices.IndexFunc(job.Args, func(arg string) bool { return strings.HasPrefix(arg, s.programs) }); at >= 0 {
		job.Args = slices.Concat(job.Args[:at], []string{"sh", "-c", `echo "a rank is on $(hostname)"; exec "$@"`, "sh"}, job.Args[at:])
	}
	job.Output = io.MultiWriter(job.Output, &s.output)
	return s.Node.Run(ctx, job)
}
