// Package audit is mpiport audit, which reads a source tree for porting gaps.
package audit

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport audit.
func Command(a *cli.App) *cobra.Command {
	var req request
	format := cli.OneOf("text", "sarif")
	cmd := &cobra.Command{
		Use:     "audit PLATFORM (--stack NAME [--deep] | --dir DIR)",
		Short:   "Find the gaps that a platform would fall through in a source tree, without building it",
		Example: "  mpiport audit riscv64 --stack openmpi@4.1.4\n  mpiport audit aarch64 --dir mvapich2-2.1\n  mpiport audit s390x --stack mpich --deep\n  mpiport audit i686 --dir . --format sarif",
		Args:    cli.OnePlatform,
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if req.Platform = args[0]; req.Dir == "" && len(req.Stacks) == 0 {
				return usage.Errorf("say what to audit: --stack NAME or --dir DIR")
			}
			if a.JSON && format.Value == "sarif" {
				return usage.Errorf("--json and --format sarif are two formats; give one")
			}
			r, err := run(ctx, w, req)
			if err != nil {
				return err
			}
			if format.Value == "sarif" {
				return cli.Show(a, r, r.writeSARIF, r.Failed())
			}
			return cli.Show(a, r, r.WriteText, r.Failed())
		}),
	}
	cli.CellFlags(cmd.Flags(), &req.Query)
	cmd.Flags().StringVar(&req.Dir, "dir", "", "audit the source tree in `DIR`, as it is")
	cmd.Flags().BoolVar(&req.All, "all", false, "also list the chains whose fallback is sound")
	cmd.Flags().BoolVar(&req.Deep, "deep", false, "configure the stack, and check the C code that its build compiles")
	cmd.Flags().Var(format, "format", "print `FORMAT`: text, or sarif for code scanning")
	for _, picksABuild := range []string{"deep", "stack", "with", "without", "without-patch", "build-library", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("dir", picksABuild)
	}
	return cmd
}
