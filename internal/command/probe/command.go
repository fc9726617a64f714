// Package probe is mpiport probe, which measures the hosts of a node.
package probe

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result/runs"
	"github.com/mpiport/mpiport/probes"
)

// Command is mpiport probe.
func Command(a *cli.App) *cobra.Command {
	var req Request
	cmd := &cobra.Command{
		Use:     "probe [PLATFORM]",
		Short:   "Measure whether MPI will work on a node, or on every host of a cluster",
		Example: "  mpiport probe\n  mpiport probe aarch64 --on vm:yama=2\n  mpiport probe --on 'ssh:n[001-254]' --require verbs,cma",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.Recorded(func(ctx context.Context, w *workspace.Workspace, args []string, record *runs.Run) error {
			req.Platform = cli.Optional(args)
			r, err := Run(ctx, w, req)
			if err != nil {
				return err
			}
			record.Nodes = r.Nodes
			return cli.Show(a, r, func(w io.Writer) error { return probes.WriteText(w, r) }, probes.Failed(r))
		}),
	}
	cli.OnFlags(cmd.Flags(), &req.On)
	cmd.Flags().StringSliceVar(&req.Require, "require", nil, "fail on a host that lacks any of `LIST`: "+strings.Join(facts.Requirements(), ", "))
	cmd.Flags().IntVar(&req.QPStress, "qp-stress", 0, "find the real ceiling by making up to `N` queue pairs")
	return cmd
}
