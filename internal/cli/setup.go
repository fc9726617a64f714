package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

func (a *app) doctor() *cobra.Command {
	var (
		selection plan.Selection
		install   bool
	)
	cmd := &cobra.Command{
		Use:   "doctor [PLATFORM...]",
		Short: "Name the packages that this machine lacks for some platforms, or for all",
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			r, err := d.Doctor(ctx, args, selection, install)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, !r.OK())
		}),
	}
	optionFlags(cmd.Flags(), &selection)
	cmd.Flags().BoolVar(&install, "install", false, "install them, as root or through sudo")
	return cmd
}

func (a *app) list() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the platforms and the stacks, and what has been proven where",
		Args:  cobra.NoArgs,
		RunE: a.run(func(_ context.Context, d *driver.Driver, _ []string) error {
			r := report.NewList(d.Catalog)
			return show(a, r, r.WriteText, false)
		}),
	}
}

func (a *app) fetch() *cobra.Command {
	var (
		stacks []string
		to     string
	)
	cmd := &cobra.Command{
		Use:     "fetch PLATFORM...",
		Short:   "Download and verify sources, or fill a mirror for a cluster with no network",
		Example: "  mpiport fetch aarch64 x86_64 --to mirror",
		Args:    cobra.MinimumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			r, err := d.Fetch(ctx, args, stacks, to)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, r.Failed())
		}),
	}
	stackFlag(cmd.Flags(), &stacks)
	cmd.Flags().StringVar(&to, "to", "", "copy the tarballs into `DIR`, for use as MPIPORT_MIRROR")
	return cmd
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print mpiport's version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.started = true
			r := struct {
				Schema  int    `json:"schema"`
				Version string `json:"version"`
			}{result.Schema, runs.Version()}
			return show(a, r, func(w io.Writer) error {
				_, err := fmt.Fprintln(w, "mpiport", r.Version)
				return err
			}, false)
		},
	}
}
