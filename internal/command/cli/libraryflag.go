package cli

import (
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/plan"
)

// LibraryFlag adds --build-library.
func LibraryFlag(flags *pflag.FlagSet, s *plan.Selection) {
	flags.StringSliceVar(&s.BuildLibraries, "build-library", nil, "build an option's library `NAME[@VERSION]`, in place of the site's; may repeat")
}
