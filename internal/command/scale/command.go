// Package scale is mpiport scale, which says whether a job fits a stack and its adapters.
package scale

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/verify/scale"
)

// Command is mpiport scale.
func Command(a *cli.App) *cobra.Command {
	var (
		req                                       scale.Request
		stacks                                    []string
		nodes, ppn, threads, peers, numQPs, maxQP cli.Count
	)
	cmd := &cobra.Command{
		Use:     "scale --stack NAME --nodes N --ppn P",
		Short:   "Say whether a job fits a stack and its adapters, and what would",
		Example: "  mpiport scale --stack gasnet --nodes 2000 --ppn 40 --max-qp 262144\n  mpiport scale --stack openmpi --model ucx-dc --nodes 512 --ppn 64 --facts n01.json",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(_ context.Context, w *workspace.Workspace, _ []string) error {
			if len(stacks) != 1 || nodes == 0 || ppn == 0 {
				return usage.Errorf("describe one job, with one --stack NAME, --nodes N and --ppn P")
			}
			req.Layout = scale.Layout{Nodes: int64(nodes), PPN: int64(ppn), Threads: int64(threads), Peers: int64(peers)}
			req.NumQPs, req.MaxQP = int64(numQPs), int64(maxQP)
			r, err := judge(w, stacks[0], req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, !r.Fits)
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&stacks, "stack", nil, "the stack, as `NAME[@VERSION]`")
	flags.Var(&nodes, "nodes", "the job has `N` nodes")
	flags.Var(&ppn, "ppn", "each node has `P` processes")
	flags.Var(&threads, "threads", "each process has `T` threads (default 1)")
	flags.Var(&peers, "peers", "no process talks to more than `K` on other nodes (default: to all)")
	flags.StringVar(&req.Model, "model", "", "the connection model, or the conduit or network, of this `NAME` (default: what the stack would pick)")
	flags.Var(&numQPs, "num-qps", "each connection is striped over `Q` queue pairs of one adapter (default 1)")
	flags.Var(&maxQP, "max-qp", "the adapter has `N` queue pairs, whatever --facts says")
	flags.StringVar(&req.FactsFile, "facts", "", "take the nodes' limits from `FILE`, from probe --json or ibv_devinfo -v")
	flags.StringArrayVar(&req.With, "with", nil, "the stack is built with the recipe's `OPTION[=VALUE]`")
	flags.StringArrayVar(&req.Without, "without", nil, "the stack is built without the recipe's `OPTION`")
	return cmd
}

// judge judges a job on a stack, given as NAME or NAME@VERSION.
func judge(w *workspace.Workspace, stack string, req scale.Request) (scale.Report, error) {
	ref, err := w.Catalog.Stack(stack)
	if err != nil {
		return scale.Report{}, err
	}
	if ref.HasVersion() {
		req.Version = ref.Version.String()
	}
	if req.FactsFile != "" {
		measured, err := workspace.ReadFacts(req.FactsFile)
		if err != nil {
			return scale.Report{}, err
		}
		if req.Facts = measured.Nodes; !slices.ContainsFunc(req.Facts, func(n facts.Node) bool { return n.Error == "" }) {
			return scale.Report{}, usage.Errorf("%s holds no node that answered; probe one that is up", req.FactsFile)
		}
	}
	return scale.Judge(ref.Recipe, req)
}
