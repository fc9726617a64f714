package session

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/result"
)

// scriptedNode is one host whose jobs do what run does.
type scriptedNode struct {
	hostsOnly
	run func(context.Context, node.Job) (node.Exit, error)
}

func (n scriptedNode) Run(ctx context.Context, job node.Job) (node.Exit, error) {
	return n.run(ctx, job)
}

// scriptedRequest has a wrapper that is a shell script, and no other compiler.
func scriptedRequest(t *testing.T, wrapper string, run func(context.Context, node.Job) (node.Exit, error)) Request {
	files := openMPIFiles()
	files["bin/mpicc"] = "#!/bin/sh\n" + wrapper
	request := offlineRequest(t, files, "n1")
	request.Node, request.Tests, request.CC = scriptedNode{hostsOnly{hosts: []string{"n1"}}, run}, []string{"startup"}, ""
	return request
}

func checkNodeError(t *testing.T, request Request, message string) error {
	t.Helper()
	res, err := Run(t.Context(), request)
	if _, ofNode := errors.AsType[*node.Error](err); !ofNode || !strings.Contains(err.Error(), message) || len(res.Tests)+len(res.Findings) > 0 {
		t.Errorf("got %v, want a node error with %q and no result:\n%s", err, message, text(res))
	}
	return err
}

func isTrial(job node.Job) bool { return job.Examine == nil }

// hang is a job that says nothing until it is stopped, and then ends with more errors.
func hang(more ...error) func(context.Context, node.Job) (node.Exit, error) {
	return func(ctx context.Context, job node.Job) (node.Exit, error) {
		if isTrial(job) {
			return node.Exit{}, nil
		}
		<-ctx.Done()
		job.Examine(nil)
		return node.Exit{}, errors.Join(ctx.Err(), errors.Join(more...))
	}
}

func TestAFailureOfTheNodeIsNoTestResult(t *testing.T) {
	t.Parallel()
	lost := &node.Error{Node: "test", Err: errors.New("the allocation has ended")}
	for name, c := range map[string]struct {
		run     func(context.Context, node.Job) (node.Exit, error)
		timeout time.Duration
		message string
	}{
		"lost at once":               {func(context.Context, node.Job) (node.Exit, error) { return node.Exit{}, lost }, time.Hour, "has ended"},
		"lost in a silent job":       {hang(lost), time.Millisecond, "has ended"},
		"agent gone in a silent job": {hang(errors.New("n1: no answer")), time.Millisecond, "n1: no answer"},
		"never connected": {func(ctx context.Context, _ node.Job) (node.Exit, error) {
			<-ctx.Done()
			return node.Exit{}, ctx.Err()
		}, time.Millisecond, "did not start the job"},
		"lost after a rank's error": {func(ctx context.Context, job node.Job) (node.Exit, error) {
			_, _ = job.Output.Write([]byte("@smoke fail -1 -1 launch rank 0: alone\n"))
			return hang(lost)(ctx, job)
		}, time.Hour, "has ended"},
		"runs nothing from the directory": {func(_ context.Context, job node.Job) (node.Exit, error) {
			if isTrial(job) {
				return node.Exit{}, &node.StartError{Host: "n1", Program: job.Args[0], Reason: "permission denied"}
			}
			return node.Exit{Code: 1}, nil
		}, time.Hour, "cannot run programs from"},
	} {
		t.Run(name, func(t *testing.T) {
			request := scriptedRequest(t, "", c.run)
			request.Timeout = c.timeout
			_ = checkNodeError(t, request, c.message)
		})
	}
}

func TestALauncherThatCannotStartIsAFailureOfTheNode(t *testing.T) {
	t.Parallel()
	request := scriptedRequest(t, "", func(_ context.Context, job node.Job) (node.Exit, error) {
		return node.Exit{}, &node.StartError{Host: "n1", Program: job.Args[0], Reason: "permission denied"}
	})
	if err := checkNodeError(t, request, "permission denied"); !errors.As(err, new(*node.StartError)) {
		t.Errorf("%v hides the start error", err)
	}
}

func TestASilentJobOnAWorkingNodeFailsTheStack(t *testing.T) {
	t.Parallel()
	request := scriptedRequest(t, "", hang())
	request.Timeout = time.Millisecond
	checkOutcomes(t, run(t, request), map[string]want{"startup": {result.Launch, none, none}})
}

func TestAFailureOfThisMachineIsNoTestResult(t *testing.T) {
	t.Parallel()
	for wrapper, message := range map[string]string{
		"kill -KILL $$": "killed",
		"echo 'gcc: fatal error: Killed signal terminated program cc1'; exit 1": "Killed",
		"echo 'ld: final link failed: No space left on device'; exit 1":         "No space left",
	} {
		_ = checkNodeError(t, scriptedRequest(t, wrapper, nil), message)
	}

	request := scriptedRequest(t, `exec nonesuch-cc "$@"`, nil)
	request.CC = "nonesuch-cc"
	_ = checkNodeError(t, request, "nonesuch-cc is not on PATH")

	request = scriptedRequest(t, "", nil)
	if err := os.Mkdir(filepath.Join(request.WorkDir, "01-shm.log"), 0o755); err != nil {
		t.Fatal(err)
	}
	_ = checkNodeError(t, request, "is a directory")
}

func TestSourceThatACompilerQuotesIsNoFailureOfThisMachine(t *testing.T) {
	t.Parallel()
	request := scriptedRequest(t, "echo 'mpi.h:3:1: error: bad'; echo '    3 | x // errno 28: No space left on device'; exit 1", nil)
	checkOutcomes(t, run(t, request), map[string]want{"startup": {result.Launch, none, none}})
}
