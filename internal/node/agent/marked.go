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

func (r *reaper) markedProcesses() []int {
	if r.getenv(JobVariable) != r.scratch || r.scratch == "" {
		return nil
	}
	mark := []byte("\x00" + JobVariable + "=" + r.scratch + "\x00")
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		env, _ := os.ReadFile(procFile(pid, "environ"))
		return r.descendants.living[pid] || !bytes.Contains(append([]byte{0}, env...), mark)
	})
}

func (r *reaper) killMarked() (survivors []int) {
	deadline := time.Now().Add(killTimeout / 2)
	for survivors = r.markedProcesses(); len(survivors) > 0 && time.Now().Before(deadline); survivors = r.markedProcesses() {
		signalAll(survivors, syscall.SIGKILL)
		time.Sleep(pollInterval / 10)
	}
	return survivors
}
