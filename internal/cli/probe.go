package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
	"github.com/mpiport/mpiport/probes"
)

func (a *app) probe() *cobra.Command {
	var req driver.Probe
	cmd := &cobra.Command{
		Use:     "probe [PLATFORM]",
		Short:   "Measure whether MPI will work on a node, or on every host of a cluster",
		Example: "  mpiport probe\n  mpiport probe aarch64 --on vm:yama=2\n  mpiport probe --on 'ssh:n[001-254]' --require verbs,cma",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.recorded(func(ctx context.Context, d *driver.Driver, args []string, record *runs.Run) error {
			req.Platform = optional(args)
			r, err := d.Probe(ctx, req)
			if err != nil {
				return err
			}
			record.Nodes = r.Nodes
			return show(a, r, func(w io.Writer) error { return probes.WriteText(w, r) }, probes.Failed(r))
		}),
	}
	onFlags(cmd.Flags(), &req.On)
	cmd.Flags().StringSliceVar(&req.Require, "require", nil, "fail on a host that lacks any of `LIST`: "+strings.Join(facts.Requirements(), ", "))
	cmd.Flags().IntVar(&req.QPStress, "qp-stress", 0, "find the real ceiling by making up to `N` queue pairs")
	return cmd
}

func (a *app) platform() *cobra.Command {
	var req driver.NewPlatform
	create := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a platform file from a probe",
		Long:  "Write platforms/NAME.toml from a probe, in the last site directory, else in the checkout, else here.",
		Args:  cobra.ExactArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if err := catalog.CheckName(args[0]); err != nil {
				return err
			}
			// This is how a site directory begins, so it need not be there yet.
			if sites := a.siteDirs(); len(sites) > 0 {
				req.Site = sites[len(sites)-1]
				return os.MkdirAll(req.Site, 0o777)
			}
			return nil
		},
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			req.Name, req.Site = args[0], cmp.Or(req.Site, d.Checkout)
			path, err := d.NewPlatform(ctx, req)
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
			return show(a, r, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, path)
				return err
			}, false)
		}),
	}
	onFlags(create.Flags(), &req.On)
	create.Flags().StringVar(&req.FactsFile, "facts", "", "read the probe from `FILE`, as probe --json writes it")
	create.Flags().StringVar(&req.Extends, "extends", "", "extend `PLATFORM` (default: the generic one of the node's architecture)")
	create.MarkFlagsMutuallyExclusive("facts", "on")

	cmd := &cobra.Command{Use: "platform COMMAND", Short: "Work with platform files", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(create)
	return cmd
}
