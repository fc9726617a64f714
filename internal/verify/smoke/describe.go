package smoke

import (
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install/tune"
)

// Programs lists the library and the launcher, relative to the prefix. It is nil for a distribution's package.
func (i Install) Programs() []string {
	p, err := locate(i.Prefix, i.Recipe)
	if err != nil || p.system {
		return nil
	}
	return slices.DeleteFunc([]string{p.library, p.launcher}, func(file string) bool { return file == "" })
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
	p, err := locate(i.Prefix, i.Recipe)
	if err != nil {
		return Usage{}, err
	}
	job := i.jobOn(p, recipe.ManyHosts, hosts)
	if p.system {
		return Usage{Tuning: job.Choose(i.Recipe.Run)}, nil
	}
	return Usage{filepath.Dir(p.library), job.Choose(i.Recipe.Relocate), job.Choose(i.Recipe.Run)}, nil
}

func (i Install) jobOn(p parts, span recipe.Span, hosts []facts.Node) tune.Job {
	job := tune.Job{Install: condition.Context{Version: i.Version, Cross: i.Cross, Options: i.Options}, Links: p.links, Span: span, Hosts: hosts}
	for _, setting := range i.Recipe.Settings() {
		if findFile(i.Prefix, setting.HasFile) != "" {
			job.Files = append(job.Files, setting.HasFile)
		}
	}
	return job
}
