// Package run is mpiport run and mpiport shell, which put a user's own program, or the user, on a node.
package run

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
)

const (
	noDebugger = -1
	maxRanks   = 1 << 20
)

// Command is mpiport run.
func Command(a *cli.App) *cobra.Command {
	req := runRequest{Ranks: 1}
	cmd := &cobra.Command{
		Use:   "run [PLATFORM] [-n N] -- PROGRAM [ARG...]",
		Short: "Run your own program, from source or built, with an install on a node",
		Long: `Run your own program, from source or built, with an install on a node.

PROGRAM is a C, C++ or Fortran source file, an executable, or a command of the node's.
Rank 0 gets the standard input. The exit status is the program's, 124 after
--timeout, or 125 if mpiport could not run it.`,
		Example: "  mpiport run aarch64 -n 4 -- ring.c 1000\n  mpiport run riscv64 --stack openmpi@4.1.4 -n 2 --gdb=1 -- ./a.out",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash < 0 || dash == len(args) {
				return errors.New("name the program after --")
			}
			return req.take(a, cmd, args)
		},
		RunE: a.Run(func(ctx context.Context, w *workspace.Workspace, _ []string) error { return run(ctx, w, req) }),
	}
	flags := cmd.Flags()
	flags.VarP((*cli.Count)(&req.Ranks), "ranks", "n", "start `N` ranks, spread over the hosts")
	flags.IntVar(&req.Debugged, "gdb", noDebugger, "stop rank 0 in gdb at main, or with --gdb=`RANK` another")
	flags.Lookup("gdb").NoOptDefVal, flags.Lookup("gdb").DefValue = "0", "0"
	flags.StringArrayVar(&req.CompileArgs, "compile-arg", nil, "give the compiler `ARG` after the source; may repeat")
	flags.Var((*cli.Span)(&req.Timeout), "timeout", "end the job after this long, and show where its ranks were")
	flags.StringVar(&req.Launcher, "launcher", "", "start ranks with the recipe's launcher `NAME`, such as mpiexec, srun or srun:pmi2")
	flags.StringVar(&req.Bind, "bind", "", "bind each rank to a `UNIT`: "+strings.Join(recipe.Bindings(), ", "))
	req.addFlags(cmd)
	return cmd
}

// ShellCommand is mpiport shell.
func ShellCommand(a *cli.App) *cobra.Command {
	var req request
	cmd := &cobra.Command{
		Use:   "shell [PLATFORM] [-- COMMAND [ARG...]]",
		Short: "Open a shell on a node, with an install's environment",
		Long: `Open a shell on a node, with an install's environment, or run one command there.

The exit status is the shell's, or 125 if mpiport could not open it.`,
		Example: "  mpiport shell aarch64 --stack mpich --share .\n  mpiport shell aarch64 --stack openmpi -- ompi_info --parsable",
		Args:    func(cmd *cobra.Command, args []string) error { return req.take(a, cmd, args) },
		RunE:    a.Run(func(ctx context.Context, w *workspace.Workspace, _ []string) error { return shell(ctx, w, req) }),
	}
	req.addFlags(cmd)
	return cmd
}

func (req *request) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	cli.CellFlags(flags, &req.Query)
	cli.OnFlags(flags, &req.On)
	flags.Lookup("stack").Usage = "the stack, as `NAME[@VERSION]` (default: the first of the platform's that is installed)"
	flags.StringVar(&req.Prefix, "prefix", "", "use the MPI in `DIR`, whoever built it")
	flags.StringArrayVar(&req.Shared, "share", nil, "give a node that lacks it a copy of `DIR`; may repeat")
	flags.BoolVar(&req.NoTune, "no-tune", false, "leave out the run-time settings that the node's facts call for")
	for _, picksABuild := range []string{"with", "without", "without-patch", "patch", "source", "facts"} {
		cmd.MarkFlagsMutuallyExclusive("prefix", picksABuild)
	}
	cli.PassStatus(cmd)
}

// take splits the arguments at the --.
func (req *request) take(a *cli.App, cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, req.Command = args[:dash], args[dash:]
	}
	req.Platform = cli.Optional(args)
	switch {
	case len(args) > 1:
		return errors.New("name one platform, and put -- before what is to run")
	case a.JSON:
		return errors.New("there is no report for --json, as the output is the program's own")
	}
	return nil
}
