package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/driver"
	"github.com/mpiport/mpiport/internal/plan"
)

func stackFlag(flags *pflag.FlagSet, stacks *[]string) {
	flags.StringSliceVar(stacks, "stack", nil, "a stack, as `NAME[@VERSION]`; may repeat (default: the platform's)")
}

func optionFlags(flags *pflag.FlagSet, s *plan.Selection) {
	stackFlag(flags, &s.Stacks)
	flags.StringArrayVar(&s.With, "with", nil, "turn a recipe's `OPTION[=VALUE]` on")
	flags.StringArrayVar(&s.Without, "without", nil, "turn a recipe's `OPTION` off")
}

func toolchainFlags(flags *pflag.FlagSet, t *platform.Toolchain) {
	flags.StringVar(&t.CC, "cc", "", "the C compiler's `COMMAND`, in place of the platform's")
	flags.StringVar(&t.CXX, "cxx", "", "the C++ compiler's `COMMAND`")
	flags.StringVar(&t.FC, "fc", "", "the Fortran compiler's `COMMAND`")
	flags.StringArrayVar(&t.Modules, "module", nil, "load the environment module `NAME`, in place of the platform's; may repeat")
	flags.StringVar(&t.Sysroot, "sysroot", "", "take the target's headers and libraries from `DIR`")
	flags.StringArrayVar(&t.Configure, "configure-arg", nil, "give configure `ARG` after all others; may repeat")
}

func cellFlags(flags *pflag.FlagSet, c *driver.Cells) {
	optionFlags(flags, &c.Selection)
	toolchainFlags(flags, &c.Toolchain)
	flags.StringArrayVar(&c.WithoutPatches, "without-patch", nil, "leave the patch `NAME` out")
	flags.StringVar(&c.FactsFile, "facts", "", "take the target's facts from `FILE`, as probe --json writes it")
}

func nodeFlags(flags *pflag.FlagSet, spec *string, nodes *int, slurm *nodespec.Allocation) {
	flags.StringVar(spec, "on", "", "the `NODE`: local, qemu-user, vm[:OPTIONS], ssh:HOSTS or slurm[:PARTITION]")
	flags.Var((*count)(nodes), "nodes", "use `N` hosts")
	flags.StringVar(&slurm.Account, "account", "", "Slurm's `ACCOUNT` for a new allocation")
	flags.StringVar(&slurm.QOS, "qos", "", "Slurm's `QOS` for a new allocation")
	flags.StringVar(&slurm.Reservation, "reservation", "", "Slurm's reservation `NAME` for a new allocation")
	flags.Var((*span)(&slurm.TimeLimit), "time-limit", "Slurm's time limit for a new allocation, such as 30m")
}

func onFlags(flags *pflag.FlagSet, on *driver.On) { nodeFlags(flags, &on.Spec, &on.Nodes, &on.Slurm) }

// count is a flag whose zero means "not given", and so cannot be given.
type count int

func (c *count) Type() string   { return "int" }
func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return errors.New("give a whole number from 1 to 2147483647")
	}
	*c = count(n)
	return nil
}

// span is the same for a duration.
type span time.Duration

func (s *span) Type() string { return "DURATION" }

func (s *span) String() string {
	if *s == 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("give a time above zero with its unit, such as 90s or 30m")
	}
	*s = span(d)
	return nil
}

// word is a flag whose empty value means "not given", and so cannot be given.
type word string

func (w *word) Type() string   { return "string" }
func (w *word) String() string { return string(*w) }

func (w *word) Set(text string) error {
	if text == "" {
		return errors.New("give a name, or leave the flag out")
	}
	*w = word(text)
	return nil
}

// choice is a flag that takes one of a few words.
type choice struct {
	value string
	valid []string
}

// oneOf makes the first word the default.
func oneOf(words ...string) *choice { return &choice{words[0], words} }

func (c *choice) Type() string   { return "string" }
func (c *choice) String() string { return c.value }

func (c *choice) Set(text string) error {
	if c.value = strings.ToLower(text); !slices.Contains(c.valid, c.value) {
		return errors.New(usage.Unknown("value", text, c.valid))
	}
	return nil
}
