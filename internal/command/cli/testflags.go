package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// TestFlags adds those that pick the smoke tests and their node.
func TestFlags(flags *pflag.FlagSet, t *pipeline.Tests) {
	nodeFlags(flags, &t.Spec, &t.Nodes, &t.Slurm)
	flags.StringSliceVar(&t.Tests, "test", nil, "run only the test `NAME`: "+strings.Join(result.TestNames(), ", "))
	flags.StringSliceVar(&t.Transports, "transport", nil, "test only the transport `NAME`, such as tcp, and fail if the bytes go another way")
	launchFlags(flags, t)
	flags.Var((*Count)(&t.Repeat), "repeat", "run each test `N` times")
	flags.Var((*Span)(&t.Timeout), "timeout", "call it a hang after this long without progress, such as 90s")
	flags.BoolVar(&t.NoTune, "no-tune", false, "leave out the run-time settings that the node's facts call for")
	flags.Var((*Count)(&t.PerNode), "ppn", "start `P` ranks on each host")
	flags.StringVar(&t.Bind, "bind", "", "bind each rank to a `UNIT`: "+strings.Join(recipe.Bindings(), ", "))
	flags.Var((*Span)(&t.SoakTime), "soak-time", "how long the test soak runs, such as 8h (default 1m)")
	flags.Var((*Count)(&t.WireupStarts), "wireup-starts", "start the test wireup `N` times over each transport (default 10)")
	flags.StringSliceVar(&t.UpstreamOnly, "upstream-only", nil, "run only those of upstream's tests that match `GLOB`, such as 'coll/allred*'")
	flags.StringSliceVar(&t.BarriersOnly, "barriers-only", nil, "trace only the `CASE` of the test barriers: "+strings.Join(suites.BarriersCases(), ", "))
}

// DurationFlag is apart from TestFlags, as compare has a --duration of its own.
func DurationFlag(flags *pflag.FlagSet, t *pipeline.Tests) {
	flags.Var((*Span)(&t.SoakTime), "duration", "the same as --soak-time")
}
