package session

import (
	"path"
	"slices"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/launch"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// Limits on what may be asked for.
const (
	maxRepeat   = 100_000
	maxRanks    = 1 << 20
	maxSoakTime = 30 * 24 * time.Hour
)

// Options are the user's choices. The zero value runs the default tests once.
// Its JSON form, with the names and the order of its fields, enters the bisect key.
type Options struct {
	// Tests names some of suites.Names. Empty means the default ones, or none if there is a Program.
	Tests []string
	// Program is the user's own C file.
	Program string
	Repeat  int
	// Timeout bounds the time without progress. Zero picks one to suit the node.
	Timeout time.Duration
	NoTune  bool
	// Nodes and PerNode are the hosts to use, by default all, and the ranks on each.
	Nodes, PerNode int
	// Bind is one of recipe.Bindings. Empty means none.
	Bind string
	// Transports names some of the recipe's, which the bytes must then go through. Empty means all that apply.
	Transports []string
	// SoakTime and WireupStarts size those tests. Zero means the default.
	SoakTime     time.Duration
	WireupStarts int
	// UpstreamOnly holds globs that pick some of upstream's tests.
	UpstreamOnly []string
	// Launcher names one of the recipe's launchers. Empty means its usual one.
	// A plug-in may follow a colon.
	Launcher string
	// Arguments and the file Stdin are for the user's program.
	Arguments []string
	Stdin     string
	Call      Call
	// Wrap is a shell's command under which each rank starts.
	Wrap string `json:",omitempty"`
	// BarriersOnly names some of suites.BarriersCases.
	BarriersOnly []string `json:",omitempty"`
}

// Call is a smoke command that runs the tests as they were asked for, to make a failure's rerun line of.
type Call struct {
	Dir   string
	Words []string
	// PicksInstall says that Words need no --prefix.
	PicksInstall bool
}

// Check returns a usage error for options that no install could run with.
func (o Options) Check() error {
	for _, name := range o.Tests {
		if !slices.Contains(suites.Names(), name) {
			return usage.Errorf("--test: %s", usage.Unknown("test", name, suites.Names()))
		}
	}
	switch {
	case o.Repeat < 0 || o.Repeat > maxRepeat:
		return usage.Errorf("--repeat %d: give a count from 1 to %d", o.Repeat, maxRepeat)
	case o.Timeout < 0:
		return usage.Errorf("--timeout %s: give a positive time, such as 30s", o.Timeout)
	case o.Nodes < 0 || o.Nodes > maxRanks:
		return usage.Errorf("--nodes %d: give a count from 1 to %d", o.Nodes, maxRanks)
	case o.PerNode < 0 || o.PerNode > maxRanks/max(o.Nodes, 1):
		return usage.Errorf("--ppn %d: give a count from 1 to %d", o.PerNode, maxRanks/max(o.Nodes, 1))
	case o.Nodes == 1 && o.PerNode == 1:
		return launch.ErrOneRank
	case o.Bind != "" && !slices.Contains(recipe.Bindings(), o.Bind):
		return usage.Errorf("--bind: %s", usage.Unknown("binding", o.Bind, recipe.Bindings()))
	}
	if err := o.checkTestFlags(); err != nil {
		return err
	}
	return o.program().Check()
}

func (o Options) program() launch.Program {
	return launch.Program{Path: o.Program, Arguments: o.Arguments, Stdin: o.Stdin}
}

func (o Options) checkTestFlags() error {
	for _, glob := range o.UpstreamOnly {
		if _, err := path.Match(glob, ""); err != nil {
			return usage.Errorf("--upstream-only %q: %w; give a name or a glob, such as 'coll/allred*'", glob, err)
		}
	}
	for _, name := range o.BarriersOnly {
		if !slices.Contains(suites.BarriersCases(), name) {
			return usage.Errorf("--barriers-only: %s", usage.Unknown("case", name, suites.BarriersCases()))
		}
	}
	switch {
	case o.SoakTime < 0 || o.SoakTime > maxSoakTime:
		return usage.Errorf("--soak-time %s: give a positive time of up to %.0fh", o.SoakTime, maxSoakTime.Hours())
	case o.WireupStarts < 0 || o.WireupStarts > maxRepeat:
		return usage.Errorf("--wireup-starts %d: give a count from 1 to %d", o.WireupStarts, maxRepeat)
	case len(o.Tests) > 0:
		// A line that reruns one test keeps the flags of the others.
	case o.SoakTime > 0:
		return usage.Errorf("a time of %s was given for the soak, which runs only when named; add --test soak", o.SoakTime)
	case o.WireupStarts > 0:
		return usage.Errorf("--wireup-starts is for a test that runs only when named; add --test wireup")
	case len(o.UpstreamOnly) > 0:
		return usage.Errorf("--upstream-only is for a test that runs only when named; add --test upstream")
	case len(o.BarriersOnly) > 0:
		return usage.Errorf("--barriers-only picks cases of one test; add --test barriers")
	}
	return nil
}
