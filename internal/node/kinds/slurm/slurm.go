// Package slurm is the node whose hosts are those of a Slurm job.
package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/hostlist"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/connect"
)

var endedStates = []string{"COMPLETING", "COMPLETED", "CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "FAILED", "DEADLINE"}

// clusterVariables lists the variables that say where Slurm is. Its others describe a job or a step.
var clusterVariables = []string{"SLURM_CLUSTERS", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_WORKING_CLUSTER"}

// answerTimeout allows for a node's prolog, which may run before its first step does.
const answerTimeout = 2 * time.Minute

// Open uses the allocation that this process runs in, or queues for one and holds it until the node is closed.
func Open(ctx context.Context, spec nodespec.Spec, o node.Options) (node.Backend, error) {
	partition := spec.Partition
	if !o.Env.Has("srun") {
		return node.Backend{}, errors.New("--on slurm needs srun; run mpiport on a login node of the cluster")
	}
	a, inside := currentAllocation(partition)
	if !inside || o.Slurm.OwnJob != "" {
		var err error
		if a, err = allocate(ctx, partition, o); err != nil {
			return node.Backend{}, err
		}
	} else if o.Slurm != (nodespec.Allocation{}) {
		o.Say("Running inside Slurm job %s, whose own account, QOS, reservation and time limit hold", a.id)
	}
	a.env = o.Env
	hosts, err := hostlist.Parse(a.hosts)
	if err != nil {
		return node.Backend{}, errors.Join(fmt.Errorf("the nodes of Slurm job %s: %w", a.id, err), a.release())
	}
	return node.Backend{
		Name: spec.Name(), Hosts: hosts, InheritsEnv: true, Lost: a.ended, Release: a.release,
		Connect: func(ctx context.Context, host string, timeout time.Duration) (*agent.Client, error) {
			return connect.Remote(ctx, a.srun(host), cmp.Or(timeout, answerTimeout), o)
		},
	}, nil
}

// ended says so if Slurm has taken the allocation back.
func (a allocation) ended(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	answer, _ := ask(ctx, a.env, "squeue", "--noheader", "--states=all", "--format=%T", "--jobs="+a.id)
	if state := strings.TrimSpace(answer); slices.Contains(endedStates, state) {
		return fmt.Errorf("the allocation has ended: Slurm job %s is %s; if it ran out of time, ask for more", a.id, state)
	}
	return nil
}

func currentAllocation(partition string) (a allocation, inside bool) {
	a = allocation{id: os.Getenv("SLURM_JOB_ID"), hosts: os.Getenv("SLURM_JOB_NODELIST")}
	fits := partition == "" || slices.Contains(strings.Split(partition, ","), os.Getenv("SLURM_JOB_PARTITION"))
	return a, a.id != "" && a.hosts != "" && fits
}

// srun makes a step of one task that holds all that the job has on the host.
// Each host has its own, so that a dead one costs the others nothing.
func (a allocation) srun(host string) *exec.Cmd {
	// A launcher that saw this step's variables would take it for a job of one rank on one host.
	forgetStep := `unset $(env | grep -o '^SLURM_[A-Z0-9_]*' | grep -vxE '` + strings.Join(clusterVariables, "|") + `|SLURM_JOB_ID|SLURM_OVERLAP'); `
	args := []string{"srun", "--jobid=" + a.id, "--nodelist=" + host, "--nodes=1", "--ntasks=1", "--job-name=mpiport",
		"--cpu-bind=none", "--mpi=none", "--export=ALL", "--chdir=/", "--quiet",
		"--unbuffered", // Otherwise output waits for the end of a line.
		"/bin/sh", "-c", forgetStep + connect.Bootstrap}
	// As a variable and not a flag, this is ignored by the versions that lack it.
	env := environWithoutJob(a.env).With(map[string]string{"SLURM_OVERLAP": "1"})
	return process.Command{Args: args, Env: env}.Cmd(context.Background())
}

// environWithoutJob drops what would shape our step or job like the one that we may be running in.
func environWithoutJob(env process.Env) process.Env {
	return env.Without(func(name string) bool {
		return strings.HasPrefix(name, "SRUN_") || strings.HasPrefix(name, "SLURM_") && !slices.Contains(clusterVariables, name)
	})
}
