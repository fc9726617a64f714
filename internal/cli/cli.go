// Package cli is mpiport's command line, which the mage targets call too.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/base/github"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/report"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported is a failure that the command's report has already shown.
var errReported = errors.New("failed")

// app is what every command shares.
type app struct {
	args  []string
	token github.Token
	sites []string
	json  bool
	// started is set once the command line has been parsed, so that earlier errors count as usage.
	started bool
}

// Main runs a command line, and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{args: args, token: github.TakeToken()}
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "mpiport: interrupted")
		return exitInterrupted
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "mpiport:", strings.TrimSpace(err.Error()))
	if !a.started {
		fmt.Fprintf(os.Stderr, "Usage: %s\nSee %s --help.\n", cmd.UseLine(), cmd.CommandPath())
	}
	if !a.started || usage.Is(err) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "mpiport COMMAND",
		Short: "Build MPI stacks for a platform, and prove that they work there",
		Long: `Build MPI stacks for a platform, and prove that they work there.

Exit status: 0 all is well; 1 a build, test or check failed; 2 the call or an
input file is wrong; 130 interrupted.

Environment: MPIPORT_HOME, MPIPORT_SCRATCH, MPIPORT_SITE, MPIPORT_SOURCES, MPIPORT_MIRROR, MPIPORT_RUNS.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringArrayVar(&a.sites, "site", nil, "add the recipes/, platforms/, patches/ and rules/ of `DIR` on top (default $MPIPORT_SITE)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the report as one JSON object")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(a.doctor(), a.list(), a.plan(), a.fetch(), a.build(), a.smoke(), a.probe(), a.platform(), a.clean(), a.version(),
		a.scale(), a.compare(), a.bisect(), a.audit(), a.diagnose(), a.patch(), a.env(), a.matrix(), a.report(), a.upstream())
	passProgramArguments(root.Commands()...)
	a.complete(root)
	return root
}

func suggestFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return errors.New(usage.Unknown("flag", "--"+unknown.GetSpecifiedName(), names))
}

func (a *app) siteDirs() []string {
	if len(a.sites) > 0 {
		return a.sites
	}
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("MPIPORT_SITE")), func(dir string) bool { return dir == "" })
}

// run adapts the work of a command, which gets a driver with the data loaded.
func (a *app) run(work func(ctx context.Context, d *driver.Driver, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		d, err := driver.New(a.siteDirs(), os.Stderr)
		if err != nil {
			return err
		}
		return work(cmd.Context(), d, args)
	}
}

// show prints a report in the form that was asked for.
func show[T any](a *app, r T, writeText func(io.Writer) error, failed bool) error {
	var err error
	if a.json {
		err = report.WriteJSON(os.Stdout, r)
	} else {
		err = writeText(os.Stdout)
	}
	if err == nil && failed {
		return errReported
	}
	return err
}

// onePlatform is the argument check of commands that need a platform.
func onePlatform(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one platform, such as native or aarch64; mpiport list shows them")
	}
	return nil
}

func optional(args []string) string { return strings.Join(args, "") }
