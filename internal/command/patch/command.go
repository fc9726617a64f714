// Package patch is mpiport patch, which edits, saves and checks patches.
package patch

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

// Command is mpiport patch.
func Command(a *cli.App) *cobra.Command {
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
	cmd.AddCommand(editCommand(a), saveCommand(a), checkCommand(a))
	return cmd
}

func editCommand(a *cli.App) *cobra.Command {
	var (
		q       pipeline.Query
		discard bool
	)
	cmd := &cobra.Command{
		Use:     "edit [PLATFORM] --stack S",
		Short:   "Print the path of a work tree that holds the source with the platform's patches",
		Example: `  cd "$(mpiport patch edit riscv64 --stack openmpi@4.1.4)"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			q.Platform = cli.Optional(args)
			r, err := edit(ctx, w, q, discard)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, false)
		}),
	}
	cli.ReleaseFlags(cmd.Flags(), &q)
	cmd.Flags().Lookup("stack").Usage = "the stack, as `NAME[@VERSION]`"
	cmd.Flags().BoolVar(&discard, "discard", false, "make the tree anew, and lose its unsaved edits")
	return cmd
}

func saveCommand(a *cli.App) *cobra.Command {
	var req saveRequest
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
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if _, err := version.ParseRange(req.Versions); err != nil && req.Versions != "" {
				return usage.Errorf("--versions: %w", err)
			}
			req.Name, req.Files = args[0], args[1:]
			r, err := save(ctx, w, req)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, len(r.Unpatchable) > 0)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Why, "why", "", "the `REASON` for the patch")
	flags.StringVar(&req.Versions, "versions", "", "the `RANGE` of versions that it is for (default: the tree's alone)")
	flags.StringVar(&req.Upstream, "upstream", "", "its `STATUS` upstream (default: not sent)")
	flags.StringVar(&req.Author, "author", "", "its author, as `'NAME <ADDRESS>'` (default: yours in git, else your account's)")
	flags.StringVar(&req.Platform, "platform", "", "among several work trees, take that of `PLATFORM`")
	flags.StringVar(&req.Stack, "stack", "", "among several work trees, take that of `NAME[@VERSION]`")
	return cmd
}

func checkCommand(a *cli.App) *cobra.Command {
	var stacks []string
	cmd := &cobra.Command{
		Use:   "check [PLATFORM]",
		Short: "Say for every version whether each patch applies, is already upstream, or conflicts",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			r, err := check(ctx, w, cli.Optional(args), stacks)
			if err != nil {
				return err
			}
			return cli.Show(a, r, r.WriteText, r.Failed())
		}),
	}
	cmd.Flags().StringSliceVar(&stacks, "stack", nil, "only the patches of `NAME[@VERSION]`; may repeat")
	return cmd
}
