package agent

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"time"
)

// JobVariable is set by a job to its scratch directory, to mark its processes that are no descendants
// of the reaper: those that a daemon such as Slurm's has started for it.
const JobVariable = "MPIPORT_JOB"

func (r *reaper) outsiders() []int {
	if os.Getenv(JobVariable) != r.scratch || r.scratch == "" {
		return nil
	}
	mark := []byte("\x00" + JobVariable + "=" + r.scratch + "\x00")
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		env, _ := os.ReadFile(procFile(pid, "environ"))
		return r.family.living[pid] || !bytes.Contains(append([]byte{0}, env...), mark)
	})
}

func (r *reaper) killOutsiders() (survivors []int) {
	deadline := time.Now().Add(killPatience / 2)
	for survivors = r.outsiders(); len(survivors) > 0 && time.Now().Before(deadline); survivors = r.outsiders() {
		signalAll(survivors, syscall.SIGKILL)
		time.Sleep(lookInterval / 10)
	}
	return survivors
}
