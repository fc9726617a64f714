// Package platform is mpiport platform, which writes a platform file from a probe or a triple.
package platform

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

// Command is mpiport platform.
func Command(a *cli.App) *cobra.Command {
	var req request
	newCmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Write a platform file from a probe or a triple",
		Long:    "Write platforms/NAME.toml from a probe or a triple, in the last site directory, else in the checkout, else here.",
		Example: "  mpiport platform new board --on ssh:board --site site\n  mpiport platform new mips64el --triple mips64el-linux-gnuabi64 --site site",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if err := catalog.CheckName(args[0]); err != nil {
				return err
			}
			// This is how a site directory begins, so it need not be there yet.
			if sites := a.Sites(); len(sites) > 0 {
				req.Site = sites[len(sites)-1]
				return os.MkdirAll(req.Site, 0o777)
			}
			return nil
		},
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			req.Name, req.Site = args[0], cmp.Or(req.Site, w.Checkout)
			path, err := create(ctx, w, req)
			if err != nil {
				return err
			}
			if req.Site == "" {
				fmt.Fprintln(os.Stderr, "Give --site . or set MPIPORT_SITE to use this platform.")
			}
			r := struct {
				Schema int    `json:"schema"`
				File   string `json:"file"`
			}{result.Schema, path}
			return cli.Show(a, r, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, path)
				return err
			}, false)
		}),
	}
	cli.OnFlags(newCmd.Flags(), &req.On)
	newCmd.Flags().StringVar(&req.FactsFile, "facts", "", "read the probe from `FILE`, as probe --json writes it")
	newCmd.Flags().StringVar(&req.Extends, "extends", "", "extend `PLATFORM` (default: the generic one of the node's architecture)")
	newCmd.Flags().StringVar(&req.Triple, "triple", "", "build with the compilers of `TRIPLE`; without --facts or --on, nothing is probed")
	newCmd.MarkFlagsMutuallyExclusive("facts", "on")

	cmd := &cobra.Command{Use: "platform COMMAND", Short: "Work with platform files", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(newCmd)
	return cmd
}
