package userenv

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/tune"
)

// Of works out the settings of an install for jobs on hosts. moved says that it is away from the prefix that configure was given.
func Of(i install.Install, m install.Manifest, hosts []facts.Node, moved bool) (Settings, error) {
	use, err := i.UsageOn(slices.DeleteFunc(slices.Clone(hosts), func(host facts.Node) bool { return host.Error != "" }))
	if err != nil {
		return Settings{}, err
	}
	s := Settings{
		Title: strings.TrimSuffix(fmt.Sprintf("%s %s for %s", i.Recipe.Title, i.Version, m.Platform), " for "), Prefix: i.Prefix,
		Modules: append([]string{}, m.Compiler.Modules...), Variables: []Variable{{Name: "MPI_HOME", Value: i.Prefix}},
	}
	for _, path := range [][2]string{{"PATH", "bin"}, {"LD_LIBRARY_PATH", use.Library}, {"PKG_CONFIG_PATH", use.Library + "/pkgconfig"}, {"MANPATH", "share/man"}} {
		dir := filepath.Join(i.Prefix, path[1])
		if _, err := os.Stat(dir); err == nil && use.Library != "" {
			s.Variables = append(s.Variables, Variable{Name: path[0], Value: dir, Prepend: true})
		}
	}
	var choices []tune.Choice
	if moved {
		choices = use.Relocate
	}
	for _, choice := range slices.Concat(choices, use.Tuning) {
		why := choice.Why
		if choice.When.TestsFacts() {
			why += " (" + strings.Join(choice.Because, "; ") + ")"
		}
		for _, name := range slices.Sorted(maps.Keys(choice.Env)) {
			s.Variables = append(s.Variables, Variable{Name: name, Value: strings.ReplaceAll(choice.Env[name], "{prefix}", i.Prefix), Why: why})
		}
	}
	return s, nil
}
