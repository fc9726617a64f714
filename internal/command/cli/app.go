// Package cli holds what all commands share: flags, output, completion and the exit status.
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
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// ErrReported is a failure that the command's report has already shown.
var ErrReported = errors.New("failed")

// App is what every command shares.
type App struct {
	args  []string
	sites []string
	// Token is taken out of the environment, so that no build or job sees it.
	Token github.Token
	// JSON is --json.
	JSON bool
	// started is set once the command line has been parsed, so that earlier errors count as usage.
	started bool
}

// Main runs a command line, and returns the exit status.
func Main(args []string, newRoot func(*App) *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &App{args: args, Token: github.TakeToken()}
	root := newRoot(a)
	a.attach(root)
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	cmd, err := root.ExecuteContextC(ctx)
	status, isProgram := errors.AsType[Status](err)
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "mpiport: interrupted")
		return exitInterrupted
	case err == nil:
		return exitOK
	case isProgram:
		return int(status)
	case errors.Is(err, ErrReported):
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "mpiport:", strings.TrimSpace(err.Error()))
	if !a.started {
		fmt.Fprintf(os.Stderr, "Usage: %s\nSee %s --help.\n", cmd.UseLine(), cmd.CommandPath())
	}
	if cmd.Annotations[passesStatus] != "" {
		return exitOwnFailure
	}
	if !a.started || usage.Is(err) {
		return exitUsage
	}
	return exitFailed
}

// attach gives the root, which has all its commands by now, the flags that they share and their completion.
func (a *App) attach(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringArrayVar(&a.sites, "site", nil, "add the recipes/, platforms/, patches/ and rules/ of `DIR` on top (default $MPIPORT_SITE)")
	root.PersistentFlags().BoolVar(&a.JSON, "json", false, "print the report as one JSON object")
	root.SetFlagErrorFunc(suggestFlag)
	passProgramArguments(root.Commands()...)
	a.complete(root)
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

// Sites are the site directories, the topmost last.
func (a *App) Sites() []string {
	if len(a.sites) > 0 {
		return a.sites
	}
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("MPIPORT_SITE")), func(dir string) bool { return dir == "" })
}

// Run adapts the work of a command, which gets a workspace with the data loaded.
func (a *App) Run(work func(ctx context.Context, w *workspace.Workspace, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		w, err := workspace.Open(a.Sites(), os.Stderr)
		if err != nil {
			return err
		}
		if err := ReadNode(cmd.Flags()); err != nil {
			return err
		}
		return work(cmd.Context(), w, args)
	}
}

// Show prints a report in the form that was asked for.
func Show[T any](a *App, r T, writeText func(io.Writer) error, failed bool) error {
	var err error
	if a.JSON {
		err = report.WriteJSON(os.Stdout, r)
	} else {
		err = writeText(os.Stdout)
	}
	if err == nil && failed {
		return ErrReported
	}
	return err
}

// OnePlatform is the argument check of commands that need a platform.
func OnePlatform(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one platform, such as native or aarch64; mpiport list shows them")
	}
	return nil
}

// Optional is the one argument that may be left out.
func Optional(args []string) string { return strings.Join(args, "") }
