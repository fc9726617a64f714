package system

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
)

// Slurm asks srun for its MPI plug-ins. It returns nil for a machine that is in no Slurm cluster.
func Slurm(ctx context.Context) (*facts.Slurm, error) {
	srun, _ := exec.LookPath("srun")
	if srun == "" || !slurmIsConfigured(srun) {
		return nil, nil
	}
	cmd := exec.CommandContext(ctx, srun, "--mpi=list")
	cmd.WaitDelay = 100 * time.Millisecond
	output, err := cmd.CombinedOutput()
	if plugins := parsePlugins(string(output)); len(plugins) > 0 {
		return &facts.Slurm{MPI: plugins}, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	first, _, _ := strings.Cut(string(output), "\n")
	if first == "" && err != nil {
		first = err.Error()
	}
	return nil, fmt.Errorf("srun --mpi=list names no plug-in: %.200q", first)
}

// slurmIsConfigured keeps an srun with no configuration from asking the DNS for one.
func slurmIsConfigured(srun string) bool {
	if os.Getenv("SLURM_CONF")+os.Getenv("SLURM_CONF_SERVER")+os.Getenv("SLURM_JOB_ID") != "" {
		return true
	}
	directories := []string{"/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf", filepath.Join(srun, "../../etc")}
	return slices.ContainsFunc(directories, func(directory string) bool {
		_, err := os.Stat(filepath.Join(directory, "slurm.conf"))
		return err == nil
	})
}

// pluginLine is a name alone, which older versions put after "srun: ", or the line with PMIx's versions.
var pluginLine = regexp.MustCompile(`^(?:srun: )?\s*(?:specific pmix plugin versions available: )?([a-z][a-z0-9_]*(?:, ?[a-z][a-z0-9_]*)*)\s*$`)

func parsePlugins(output string) []string {
	var plugins []string
	for line := range strings.Lines(output) {
		if match := pluginLine.FindStringSubmatch(line); match != nil {
			plugins = append(plugins, strings.Fields(strings.ReplaceAll(match[1], ",", " "))...)
		}
	}
	slices.Sort(plugins)
	return slices.Compact(plugins)
}
