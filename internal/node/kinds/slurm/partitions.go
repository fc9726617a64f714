package slurm

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
)

// Partition is a Slurm partition that is up.
type Partition struct {
	Name    string
	Default bool
	// Archs are those of its nodes. Slurm knows a node's only once that has registered.
	Archs []string
}

var (
	archField       = regexp.MustCompile(`\bArch=(\S+)`)
	partitionsField = regexp.MustCompile(`\bPartitions=(\S+)`)
)

// Partitions asks Slurm for the partitions that take jobs.
func Partitions(ctx context.Context) ([]Partition, error) {
	states, err := ask(ctx, nil, "sinfo", "--noheader", "--format=%P %a")
	if err != nil {
		return nil, err
	}
	nodes, err := ask(ctx, nil, "scontrol", "--oneliner", "show", "nodes")
	if err != nil {
		return nil, err
	}
	return parsePartitions(states, nodes), nil
}

func ask(ctx context.Context, env process.Env, program string, args ...string) (string, error) {
	if !env.Has(program) {
		return "", errors.New("--on slurm needs " + program + "; run mpiport on a login node of the cluster")
	}
	return process.Command{Args: append([]string{program}, args...), Env: env}.Output(ctx)
}

func parsePartitions(states, nodes string) []Partition {
	archs := map[string][]string{}
	for line := range strings.Lines(nodes) {
		if arch, in := archField.FindStringSubmatch(line), partitionsField.FindStringSubmatch(line); arch != nil && in != nil {
			for name := range strings.SplitSeq(in[1], ",") {
				archs[name] = append(archs[name], arch[1])
			}
		}
	}
	var partitions []Partition
	for line := range strings.Lines(states) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == "up" {
			name, isDefault := strings.CutSuffix(fields[0], "*")
			partitions = append(partitions, Partition{name, isDefault, slices.Compact(slices.Sorted(slices.Values(archs[name])))})
		}
	}
	return partitions
}
