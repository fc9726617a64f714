package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/driver"
)

func (a *app) audit() *cobra.Command {
	var req driver.Audit
	cmd := &cobra.Command{
		Use:     "audit PLATFORM (--stack NAME | --dir DIR)",
		Short:   "Find the gaps that a platform would fall through in a source tree, without building it",
		Example: "  mpiport audit riscv64 --stack openmpi@4.1.4\n  mpiport audit aarch64 --dir mvapich2-2.1",
		Args:    onePlatform,
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			if req.Platform = args[0]; req.Dir == "" && len(req.Stacks) == 0 {
				return usage.Errorf("say what to audit: --stack NAME or --dir DIR")
			}
			r, err := d.Audit(ctx, req)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, r.Failed())
		}),
	}
	cellFlags(cmd.Flags(), &req.Cells)
	cmd.Flags().StringVar(&req.Dir, "dir", "", "audit the source tree in `DIR`, as it is")
	cmd.Flags().BoolVar(&req.All, "all", false, "also list the chains whose fallback is sound")
	for _, picksABuild := range []string{"stack", "with", "without", "without-patch", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("dir", picksABuild)
	}
	return cmd
}
