package matrix

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node/kinds/slurm"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// onSlurm gives each cell a job of its own, on a partition that builds it natively.
func (run *matrixRun) onSlurm(ctx context.Context) error {
	if run.req.Build.Nodes > 1 {
		return usage.Errorf("each cell's job has one node; leave out --nodes, and test across nodes with mpiport smoke --on slurm")
	}
	partitions, err := slurm.Partitions(ctx)
	if err != nil {
		return err
	}
	var (
		jobs   errgroup.Group
		record sync.Mutex
	)
	jobs.SetLimit(run.req.MaxJobs)
	for _, i := range run.begin(func(c Cell) plan.Host { return plan.AnyHost(c.Platform.Arch) }) {
		c := run.cells[i]
		partition, err := choosePartition(c.Platform, run.req.Build.Spec.Partition, partitions)
		if err != nil {
			record.Lock()
			run.record.Cells[i].Error = err.Error()
			record.Unlock()
			continue
		}
		jobs.Go(func() error {
			if result := run.submit(ctx, c, partition); ctx.Err() == nil {
				record.Lock()
				defer record.Unlock()
				run.end(i, result)
			}
			return ctx.Err()
		})
	}
	return jobs.Wait()
}

func (run *matrixRun) submit(ctx context.Context, c Cell, partition string) *result.Cell {
	req, there := run.request(c), run.req.Slurm
	req.Spec, req.Slurm.OwnJob = nodespec.MustParse("local"), "mpiport-"+c.ID()
	var err error
	if there.Node, err = nodespec.Parse("slurm:" + partition); err != nil {
		return refused(c, err)
	}
	there.Flags = append(slices.Clone(there.Flags), "--stack="+c.Stack())
	for _, option := range req.With {
		there.Flags = append(there.Flags, "--with="+option)
	}
	for _, option := range req.Without {
		there.Flags = append(there.Flags, "--without="+option)
	}
	own, lines := *run.Workspace, &labelled{to: run.Progress, label: c.Name() + ": "}
	own.Progress = lines
	built, err := there.Run(ctx, &own, req)
	if err != nil && len(built.Cells) == 0 {
		return refused(c, fmt.Errorf("%w (its last line: %s)", err, cmp.Or(lines.lastLine(), "none")))
	}
	if err != nil {
		own.Say("%v", err)
	}
	return built.Cells[0]
}

// choosePartition takes the one that was named, else the platform's, else one whose nodes all run the platform's programs.
func choosePartition(p *platform.Platform, named string, partitions []slurm.Partition) (string, error) {
	if chosen := cmp.Or(named, p.Slurm.Partition); chosen != "" {
		return chosen, nil
	}
	fix := "set slurm.partition in the platform's file, or give --on slurm:PARTITION"
	for _, archs := range [][]string{{p.Arch}, append([]string{p.Arch}, p.RunsOn...)} {
		var fitting []string
		for _, partition := range partitions {
			if len(partition.Archs) == 0 || slices.ContainsFunc(partition.Archs, func(arch string) bool { return !slices.Contains(archs, arch) }) {
				continue
			}
			if partition.Default {
				return partition.Name, nil
			}
			fitting = append(fitting, partition.Name)
		}
		if len(fitting) == 1 {
			return fitting[0], nil
		}
		// They may differ in price.
		if len(fitting) > 1 {
			return "", fmt.Errorf("the partitions %s all suit %s; %s", strings.Join(fitting, ", "), p.Arch, fix)
		}
	}
	return "", fmt.Errorf("no partition that is up has only %s nodes; leave the platform out, or %s", p.Arch, fix)
}
