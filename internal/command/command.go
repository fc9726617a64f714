// Package command is mpiport's command line. Each command is a package below it.
package command

import (
	"github.com/spf13/cobra"

	"github.com/mpiport/mpiport/internal/command/audit"
	"github.com/mpiport/mpiport/internal/command/bisect"
	"github.com/mpiport/mpiport/internal/command/build"
	"github.com/mpiport/mpiport/internal/command/clean"
	"github.com/mpiport/mpiport/internal/command/cli"
	"github.com/mpiport/mpiport/internal/command/compare"
	"github.com/mpiport/mpiport/internal/command/diagnose"
	"github.com/mpiport/mpiport/internal/command/doctor"
	"github.com/mpiport/mpiport/internal/command/env"
	"github.com/mpiport/mpiport/internal/command/fetch"
	"github.com/mpiport/mpiport/internal/command/inspect"
	"github.com/mpiport/mpiport/internal/command/list"
	"github.com/mpiport/mpiport/internal/command/matrix"
	"github.com/mpiport/mpiport/internal/command/patch"
	"github.com/mpiport/mpiport/internal/command/plan"
	"github.com/mpiport/mpiport/internal/command/platform"
	"github.com/mpiport/mpiport/internal/command/probe"
	"github.com/mpiport/mpiport/internal/command/report"
	"github.com/mpiport/mpiport/internal/command/run"
	"github.com/mpiport/mpiport/internal/command/scale"
	"github.com/mpiport/mpiport/internal/command/smoke"
	"github.com/mpiport/mpiport/internal/command/upstream"
	"github.com/mpiport/mpiport/internal/command/version"
)

// Main runs a command line, and returns the exit status.
func Main(args []string) int { return cli.Main(args, root) }

func root(a *cli.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "mpiport COMMAND",
		Short: "Build MPI stacks for a platform, and prove that they work there",
		Long: `Build MPI stacks for a platform, and prove that they work there.

Exit status: 0 all is well; 1 a build, test or check failed; 2 the call or an
input file is wrong; 130 interrupted. run and shell pass on their program's,
and exit with 125 for a failure of their own.

Environment: MPIPORT_HOME, MPIPORT_SCRATCH, MPIPORT_SITE, MPIPORT_SOURCES, MPIPORT_MIRROR, MPIPORT_RUNS,
MPIPORT_DEBIAN_MIRROR, MPIPORT_CONDA_MIRROR.`,
	}
	root.AddCommand(
		doctor.Command(a),
		list.Command(a),
		plan.Command(a),
		fetch.Command(a),
		build.Command(a),
		smoke.Command(a),
		run.Command(a),
		run.ShellCommand(a),
		probe.Command(a),
		platform.Command(a),
		clean.Command(a),
		version.Command(a),
		inspect.Command(a),
		scale.Command(a),
		compare.Command(a),
		bisect.Command(a),
		audit.Command(a),
		diagnose.Command(a),
		patch.Command(a),
		env.Command(a),
		matrix.Command(a),
		report.Command(a),
		upstream.Command(a),
	)
	return root
}
