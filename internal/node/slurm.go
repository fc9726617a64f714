package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/hostlist"
)

var partitionNames = regexp.MustCompile(`^(\w[\w.+-]*(,\w[\w.+-]*)*)?$`)

var endedStates = []string{"COMPLETING", "COMPLETED", "CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "FAILED", "DEADLINE"}

// findingSlurm lists the variables that say where Slurm is. Its others describe a job or a step.
var findingSlurm = []string{"SLURM_CLUSTERS", "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_WORKING_CLUSTER"}

// CheckPartition refuses what cannot name a partition, or a list of them.
func CheckPartition(partition string) error {
	if !partitionNames.MatchString(partition) {
		return fmt.Errorf("%q is not a partition's name; sinfo -s lists them", partition)
	}
	return nil
}

func openSlurm(ctx context.Context, partition string, o Options) (Node, error) {
	if _, err := exec.LookPath("srun"); err != nil {
		return nil, errors.New("--on slurm needs srun; run mpiport on a login node of the cluster")
	}
	a, inside := currentAllocation(partition)
	if !inside || o.Slurm.OwnJob != "" {
		var err error
		if a, err = allocate(ctx, partition, o); err != nil {
			return nil, err
		}
	} else if o.Slurm != (Slurm{}) {
		o.say("Running inside Slurm job %s, whose own account, QOS, reservation and time limit hold", a.id)
	}
	hosts, err := hostlist.Parse(a.hosts)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the nodes of Slurm job %s: %w", a.id, err), a.release())
	}
	// A node's prolog may run before its first step does.
	c, err := newCluster(strings.TrimSuffix("slurm:"+partition, ":"), hosts, transport{command: a.srun, patience: 2 * time.Minute}, o)
	if err != nil {
		return nil, errors.Join(err, a.release())
	}
	c.release = a.release
	return allocated{c, a.id}, nil
}

// allocated is a cluster that Slurm may take back at any time.
type allocated struct {
	*cluster
	id string
}

// Run keeps a job that Slurm killed from passing for one that crashed.
func (a allocated) Run(ctx context.Context, job Job) (Exit, error) {
	exit, err := a.cluster.Run(ctx, job)
	if err == nil && exit.Code == 0 {
		return exit, nil
	}
	asking, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	answer, _ := exec.CommandContext(asking, "squeue", "--noheader", "--states=all", "--format=%T", "--jobs="+a.id).Output()
	if state := strings.TrimSpace(string(answer)); slices.Contains(endedStates, state) {
		return exit, fmt.Errorf("the allocation has ended: Slurm job %s is %s; if it ran out of time, ask for more", a.id, state)
	}
	return exit, err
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
	forgetStep := `unset $(env | grep -o '^SLURM_[A-Z0-9_]*' | grep -vxE '` + strings.Join(findingSlurm, "|") + `|SLURM_JOB_ID|SLURM_OVERLAP'); `
	cmd := exec.Command("srun", "--jobid="+a.id, "--nodelist="+host, "--nodes=1", "--ntasks=1", "--job-name=mpiport",
		"--cpu-bind=none", "--mpi=none", "--export=ALL", "--chdir=/", "--quiet",
		"--unbuffered", // Otherwise output waits for the end of a line.
		"/bin/sh", "-c", forgetStep+bootstrap)
	// As a variable and not a flag, this is passed over by the versions that lack it.
	cmd.Env = append(environWithoutJob(), "SLURM_OVERLAP=1")
	return cmd
}

// environWithoutJob drops what would shape our step or job like the one that we may be running in.
func environWithoutJob() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "SRUN_") || strings.HasPrefix(name, "SLURM_") && !slices.Contains(findingSlurm, name)
	})
}
