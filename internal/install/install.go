package install

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install/tune"
)

// Install is an MPI on this machine's disk, for any architecture.
type Install struct {
	Prefix  string
	Recipe  *recipe.Recipe
	Version version.Version
	// Options has an entry for each of the recipe's options that is known to be on.
	Options map[string]string
	// Cross says that its programs are for another architecture than this machine's.
	Cross bool
	// CC is the target's C compiler, for when the wrapper cannot run here or names a missing compiler.
	CC string
	// FC is the same for Fortran, and may be empty.
	FC string
	// Modules is what the modules that it was built with set.
	Modules modules.Settings
	// ModulesError says why they did not load. The install may work without them, as on another machine.
	ModulesError error
}

// WithModules loads the modules that were given, and then those that the manifest names, if there is one.
func (i Install) WithModules(ctx context.Context, given ...string) Install {
	m, _ := ReadManifest(i.Prefix)
	own := slices.DeleteFunc(m.Compiler.Modules, func(name string) bool { return slices.Contains(given, name) })
	if i.Modules, i.ModulesError = modules.Load(ctx, slices.Concat(given, own)); i.ModulesError != nil {
		i.Modules, _ = modules.Load(ctx, given) // they have loaded for the toolchain
	}
	return i
}

// Env is the whole environment of the install's wrappers, launcher and ranks: base, with its modules loaded.
func (i Install) Env(base process.Env) process.Env {
	env := i.Modules.Over(base)
	if slices.Contains(recipe.Sanitizers(i.Options), recipe.ASan) {
		env = append(env.Pairs(), recipe.NoLeakCheck) // a wrapper may be a program of the install, and leak
	}
	return env
}

// Context is what a recipe's conditions can ask of the install alone. Like Cross, the host is judged from this machine.
func (i Install) Context() condition.Context {
	return condition.Context{Version: i.Version, Cross: i.Cross, Host: architecture.OfThisMachine(), Options: i.Options}
}

// Locate finds the install's files.
func (i Install) Locate() (Parts, error) { return locate(i.Prefix, i.Recipe) }

// FindFile returns the first file below the prefix that matches a glob, relative to it, or "".
func (i Install) FindFile(globs ...string) string { return findFile(i.Prefix, globs...) }

// Programs lists the library and the launcher, relative to the prefix. It is nil for a distribution's package.
func (i Install) Programs() []string {
	p, err := i.Locate()
	if err != nil || p.System {
		return nil
	}
	return slices.DeleteFunc([]string{p.Library, p.Launcher}, func(file string) bool { return file == "" })
}

// JobOn is what the recipe's settings are chosen by, for a job of the install on these hosts.
func (i Install) JobOn(p Parts, span recipe.Span, hosts []facts.Node) tune.Job {
	job := tune.Job{Install: i.Context(), Links: p.Links, Span: span, Hosts: hosts}
	for _, setting := range i.Recipe.Settings() {
		if i.FindFile(setting.HasFile) != "" {
			job.Files = append(job.Files, setting.HasFile)
		}
	}
	return job
}

// Usage is what a user's own jobs need of an install.
type Usage struct {
	// Library is the directory of the MPI library, relative to the prefix. It is "" for a distribution's package.
	Library string
	// Relocate is for an install away from its first prefix, and Tuning is what the hosts' facts call for.
	Relocate, Tuning []tune.Choice
}

// UsageOn works out an install's settings for jobs that span hosts.
func (i Install) UsageOn(hosts []facts.Node) (Usage, error) {
	p, err := i.Locate()
	if err != nil {
		return Usage{}, err
	}
	job := i.JobOn(p, recipe.ManyHosts, hosts)
	if p.System {
		return Usage{Tuning: job.Choose(i.Recipe.Run)}, nil
	}
	return Usage{filepath.Dir(p.Library), job.Choose(i.Recipe.Relocate), job.Choose(i.Recipe.Run)}, nil
}
