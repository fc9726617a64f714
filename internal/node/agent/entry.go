// Package agent runs jobs on the far end of one byte stream, and cleans up after them.
//
// The driver holds a Client. The agent serves the stream and starts one reaper
// for each job. The reaper outlives both, so that it can end the job whatever
// becomes of them. Any binary that imports this package can play every part.
// It is linked into mpiprobe, so it uses the standard library alone.
package agent

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

const (
	// Argument makes a binary an agent on standard input and output. It must come first.
	Argument = "--mpiport-agent"
	// UnlinkArgument may follow Argument, to make the agent remove its own file.
	UnlinkArgument = "--unlink"

	reaperArgument = "--mpiport-reaper"
)

// The parts start from init, since mage's and the tests' main functions are not ours.
func init() {
	switch {
	case len(os.Args) > 0 && filepath.Base(os.Args[0]) == remoteShellName:
		syscall.Exit(remoteShell(os.Args[1:]))
	case len(os.Args) > 1 && os.Args[1] == Argument:
		if len(os.Args) > 2 && os.Args[2] == UnlinkArgument {
			_ = os.Remove(os.Args[0])
		}
		Quit(serve(os.Stdin, os.Stdout))
	case len(os.Args) > 1 && os.Args[1] == reaperArgument:
		Quit(reap(os.Stdin, os.Stdout))
	}
}

// Self is a command that runs this binary again, even if its file has gone. It
// gets a session of its own, so that signals to our process group pass it by.
func Self(args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Args[0] = "mpiport"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Quit ends a process that Self started, without the exit hooks of a test binary.
func Quit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

// stopSignals turns the signals that would kill us into requests to clean up.
// They are caught and not ignored, as children would inherit the latter.
func stopSignals() <-chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	return stop
}
