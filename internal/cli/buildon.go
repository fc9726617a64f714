package cli

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/driver"
)

// elsewhere sorts the flags of a build by where they count.
func (a *app) elsewhere(flags *pflag.FlagSet, buildOn string) driver.Elsewhere {
	there := driver.Elsewhere{Node: buildOn, Files: map[string]string{}, Sites: a.siteDirs()}
	flags.VisitAll(func(f *pflag.Flag) {
		list, isList := f.Value.(interface{ GetSlice() []string })
		switch {
		case !f.Changed && f.Name != argumentFlag, slices.Contains([]string{"build-on", "site", "json", "package", "package-dir"}, f.Name):
		case slices.Contains([]string{"facts", "program", "stdin"}, f.Name):
			there.Files[f.Name] = f.Value.String()
		case isList:
			for _, value := range list.GetSlice() {
				there.Flags = append(there.Flags, "--"+f.Name+"="+value)
			}
		default:
			there.Flags = append(there.Flags, "--"+f.Name+"="+f.Value.String())
		}
	})
	return there
}
