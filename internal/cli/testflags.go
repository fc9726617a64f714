package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/result"
)

func testFlags(flags *pflag.FlagSet, t *driver.Tests) {
	nodeFlags(flags, &t.Spec, &t.Nodes, &t.Slurm)
	flags.StringSliceVar(&t.Tests, "test", nil, "run only the test `NAME`: "+strings.Join(result.TestNames(), ", "))
	flags.StringSliceVar(&t.Transports, "transport", nil, "test only the transport `NAME`, such as tcp, and fail if the bytes go another way")
	launchFlags(flags, t)
	flags.Var((*count)(&t.Repeat), "repeat", "run each test `N` times")
	flags.Var((*span)(&t.Timeout), "timeout", "call it a hang after this long without progress, such as 90s")
	flags.BoolVar(&t.NoTune, "no-tune", false, "leave out the run-time settings that the node's facts call for")
	flags.Var((*count)(&t.PerNode), "ppn", "start `P` ranks on each host")
	flags.StringVar(&t.Bind, "bind", "", "bind each rank to a `UNIT`: "+strings.Join(recipe.Bindings(), ", "))
	flags.Var((*span)(&t.SoakTime), "soak-time", "how long the test soak runs, such as 8h (default 1m)")
	flags.Var((*count)(&t.WireupStarts), "wireup-starts", "start the test wireup `N` times over each transport (default 10)")
	flags.StringSliceVar(&t.UpstreamOnly, "upstream-only", nil, "run only those of upstream's tests that match `GLOB`, such as 'coll/allred*'")
}

// durationFlag is apart from testFlags, as compare has a --duration of its own.
func durationFlag(flags *pflag.FlagSet, t *driver.Tests) {
	flags.Var((*span)(&t.SoakTime), "duration", "the same as --soak-time")
}
