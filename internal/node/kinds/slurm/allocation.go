package slurm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/connect"
)

const (
	grantPrefix = "mpiport-job "
	// hold keeps an allocation until it reads a line. If the driver dies instead,
	// it gives the reapers time to clean up before Slurm kills them.
	hold = `echo; echo "` + grantPrefix + `$SLURM_JOB_ID $SLURM_JOB_NODELIST"; read -r line || sleep 2`
	// guard runs salloc, which gives up its job on any signal, waiting or granted.
	// SIGINT is passed on at once. SIGTERM says that the driver died, and is held back as long as hold is.
	guard = `trap 'kill $!' INT; trap 'sleep 2; while kill $! 2>/dev/null; do sleep 1; done' TERM
		exec 3<&0; salloc "$@" <&3 &
		while kill -0 $! 2>/dev/null; do wait $!; done`
	// releaseTimeout allows for a busy controller.
	releaseTimeout = time.Minute
	queueReminder  = time.Minute
)

// allocation is a Slurm job.
type allocation struct {
	id, hosts string
	env       process.Env
	// salloc is nil for a job that is not ours to release.
	salloc *connect.Stream
}

// allocate waits in the queue for as long as ctx lasts.
func allocate(ctx context.Context, partition string, o node.Options) (allocation, error) {
	args := slices.Concat([]string{"/bin/sh", "-c", guard, "mpiport"}, sallocFlags(partition, o), []string{"/bin/sh", "-c", hold})
	cmd := process.Command{Args: args, Env: environWithoutJob(o.Env)}.Cmd(context.Background()) // The job outlives ctx.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	progress := &queueProgress{to: o.Progress}
	defer progress.stop()
	cmd.Stderr = progress
	salloc, err := connect.Start(cmd, releaseTimeout)
	if err != nil {
		return allocation{}, err
	}
	go progress.remind(jobName(o.Slurm))
	grant, err := salloc.Await(ctx, grantPrefix)
	if err != nil {
		return allocation{}, fmt.Errorf("no Slurm allocation: %w", err)
	}
	id, hosts, _ := strings.Cut(grant, " ")
	return allocation{id: id, hosts: hosts, salloc: salloc}, nil
}

func jobName(s nodespec.Allocation) string { return cmp.Or(s.OwnJob, "mpiport") }

func sallocFlags(partition string, o node.Options) []string {
	// With --no-kill, a node that fails does not take the allocation with it.
	flags := []string{"--job-name=" + jobName(o.Slurm), "--no-bell", "--no-kill", fmt.Sprintf("--nodes=%d", max(o.Nodes, 1))}
	if o.PerNode > 0 {
		flags = append(flags, fmt.Sprintf("--ntasks-per-node=%d", o.PerNode))
	}
	if o.Slurm.TimeLimit > 0 {
		flags = append(flags, fmt.Sprintf("--time=%.0f", math.Ceil(o.Slurm.TimeLimit.Minutes())))
	}
	for _, flag := range []struct{ name, value string }{
		{"partition", partition}, {"account", o.Slurm.Account}, {"qos", o.Slurm.QOS}, {"reservation", o.Slurm.Reservation},
	} {
		if flag.value != "" {
			flags = append(flags, "--"+flag.name+"="+flag.value)
		}
	}
	return flags
}

func (a allocation) release() error {
	if a.salloc == nil {
		return nil
	}
	_, _ = io.WriteString(a.salloc, "\n") // It has gone already if the job ran out of time.
	a.salloc.Close()
	if !a.salloc.Exited() {
		return fmt.Errorf("the Slurm job may not have been released; run scancel %s", a.id)
	}
	return nil
}

// queueProgress passes on what salloc says while it waits, and shows that the wait goes on.
type queueProgress struct {
	mu sync.Mutex
	to io.Writer
}

func (q *queueProgress) Write(p []byte) (int, error) {
	q.say(string(p))
	return len(p), nil
}

func (q *queueProgress) say(text string) (heard bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.to != nil {
		_, _ = io.WriteString(q.to, text)
	}
	return q.to != nil
}

func (q *queueProgress) remind(job string) {
	for waited := queueReminder; ; waited += queueReminder {
		time.Sleep(queueReminder)
		if !q.say(fmt.Sprintf("Waiting in Slurm's queue for %v; squeue --name=%s says why\n", waited, job)) {
			return
		}
	}
}

func (q *queueProgress) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.to = nil
}
