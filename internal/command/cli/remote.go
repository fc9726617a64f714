package cli

import (
	"github.com/spf13/pflag"

	"github.com/mpiport/mpiport/internal/pipeline/remote"
)

// RemoteBuild sorts the flags of a build on another host by where they count.
func (a *App) RemoteBuild(flags *pflag.FlagSet) remote.Build {
	there := remote.Build{Sites: a.Sites()}
	flags.VisitAll(func(f *pflag.Flag) {
		for _, value := range Given(f) {
			switch f.Name {
			case "build-on", "on", "site", "json", "package", "package-dir":
			case "facts", "patch", "program", "stdin":
				there.Files = append(there.Files, remote.File{Flag: f.Name, Path: value})
			default:
				there.Flags = append(there.Flags, "--"+f.Name+"="+value)
			}
		}
	})
	return there
}
