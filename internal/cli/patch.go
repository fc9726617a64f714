package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/driver"
)

func (a *app) patch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "patch edit|save|check",
		Short: "Edit a stack's source, save the edits as a patch, and check patches against each version",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name what to do: edit, save or check")
			}
			return errors.New(usage.Unknown("patch command", args[0], []string{"edit", "save", "check"}))
		},
	}
	cmd.AddCommand(a.patchEdit(), a.patchSave(), a.patchCheck())
	return cmd
}

func (a *app) patchEdit() *cobra.Command {
	var (
		cells   driver.Cells
		discard bool
	)
	cmd := &cobra.Command{
		Use:     "edit [PLATFORM] --stack S",
		Short:   "Print the path of a work tree that holds the source with the platform's patches",
		Example: `  cd "$(mpiport patch edit riscv64 --stack openmpi@4.1.4)"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			cells.Platform = optional(args)
			r, err := d.EditPatches(ctx, cells, discard)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, false)
		}),
	}
	cellFlags(cmd.Flags(), &cells)
	cmd.Flags().Lookup("stack").Usage = "the stack, as `NAME[@VERSION]`"
	cmd.Flags().BoolVar(&discard, "discard", false, "make the tree anew, and lose its unsaved edits")
	return cmd
}

func (a *app) patchSave() *cobra.Command {
	var req driver.SavePatch
	cmd := &cobra.Command{
		Use:     "save NAME [FILE...]",
		Short:   "Turn a work tree's edits into a patch, or add them to the patch of that name",
		Example: `  mpiport patch save riscv64-timer --why "There is no timer for riscv64." --versions "<5"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the patch, such as riscv64-timer")
			}
			return nil
		},
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			if _, err := version.ParseRange(req.Versions); err != nil && req.Versions != "" {
				return usage.Errorf("--versions: %w", err)
			}
			req.Name, req.Files = args[0], args[1:]
			r, err := d.SavePatch(ctx, req)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, len(r.Unfit) > 0)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Why, "why", "", "the `REASON` for the patch")
	flags.StringVar(&req.Versions, "versions", "", "the `RANGE` of versions that it is for (default: the tree's alone)")
	flags.StringVar(&req.Upstream, "upstream", "", "its `STATUS` upstream (default: not sent)")
	flags.StringVar(&req.Platform, "platform", "", "among several work trees, take that of `PLATFORM`")
	flags.StringVar(&req.Stack, "stack", "", "among several work trees, take that of `NAME[@VERSION]`")
	return cmd
}

func (a *app) patchCheck() *cobra.Command {
	var stacks []string
	cmd := &cobra.Command{
		Use:   "check [PLATFORM]",
		Short: "Say for every version whether each patch applies, is already upstream, or conflicts",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, d *driver.Driver, args []string) error {
			r, err := d.CheckPatches(ctx, optional(args), stacks)
			if err != nil {
				return err
			}
			return show(a, r, r.WriteText, r.Failed())
		}),
	}
	cmd.Flags().StringSliceVar(&stacks, "stack", nil, "only the patches of `NAME[@VERSION]`; may repeat")
	return cmd
}
