package smoke

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/verify/postmortem"
)

// pluginChoice is how ranks that Slurm starts find each other: srun's --mpi.
type pluginChoice struct {
	recipe.Plugin
	// spoken lists the install's, best first. offered lists Slurm's, and is nil where that is not known.
	spoken, offered []string
}

func (p pluginChoice) offers(name string) bool {
	return p.offered == nil || slices.Contains(p.offered, name)
}

// family makes pmix of pmix_v4.
func family(plugin string) string {
	name, _, _ := strings.Cut(plugin, "_v")
	return name
}

// choosePlugin takes the forced one, or else the install's best that Slurm offers.
func (s *session) choosePlugin(forced string, isForced bool) error {
	if len(s.launcher.Plugins) == 0 {
		if isForced {
			return usage.Errorf("--launcher %s: that launcher has no plug-ins; leave out %q", s.Launcher, ":"+forced)
		}
		return nil
	}
	conditions := s.describe()
	plugins := conditions.Plugins(s.launcher.Plugins)
	p := &s.launcher.plugin
	for _, plugin := range plugins {
		p.spoken = append(p.spoken, plugin.Name)
	}
	if len(conditions.Hosts) > 0 && conditions.Hosts[0].Facts.Slurm != nil {
		p.offered = conditions.Hosts[0].Facts.Slurm.MPI
	}
	switch {
	case isForced && !recipe.IsPluginName(forced):
		return usage.Errorf("--launcher %s: name a plug-in after the colon, such as pmi2, pmix or none", s.Launcher)
	case isForced && !p.offers(forced):
		return usage.Errorf("--launcher %s: this Slurm has no such plug-in; srun --mpi=list offers %s", s.Launcher, strings.Join(p.offered, ", "))
	case isForced:
		if i := slices.Index(p.spoken, family(forced)); i >= 0 {
			p.Plugin = plugins[i]
		}
		p.Name = forced
	case len(plugins) == 0:
		return usage.Errorf("--launcher %s: recipe %s knows no plug-in that this install speaks; force one, as in %[1]s:pmi2", s.launcher.Names[0], s.Recipe.Name)
	default:
		p.Plugin = plugins[max(slices.IndexFunc(p.spoken, p.offers), 0)]
	}
	return nil
}

// notePluginMismatch explains ranks that never formed a job, where the plug-in is the cause.
// It knows the install and this Slurm, so it replaces what the log alone suggested.
func (s *session) notePluginMismatch(l listener, end ending) {
	t, ours := l.(*transcript)
	p := s.launcher.plugin
	if !ours || len(t.cases) > 0 || p.Name == "" {
		return
	}
	alone := t.complaint != nil && strings.Contains(t.complaint.reason, "rank 0 of 1,")
	if !alone && slices.Contains(p.spoken, family(p.Name)) && p.offers(p.Name) {
		return
	}
	outcome := end.String()
	if t.complaint != nil {
		outcome = t.complaint.reason
	}
	name := s.launcher.Names[0]
	f := finding.Finding{
		ID: postmortem.LauncherMismatch, Severity: finding.Fatal, Confirm: "srun --mpi=list",
		Evidence: fmt.Sprintf("under --mpi=%s the ranks formed no job: %s (%s)", p.Name, outcome, end.log),
		Cause:    fmt.Sprintf("This %s finds its ranks through %s, and Slurm's plug-in %s does not give it that.", s.Recipe.Title, strings.Join(p.spoken, " or "), p.Name),
		Remedy:   "Start it with its own launcher, by leaving out --launcher, or build it for a plug-in that Slurm offers.",
	}
	if len(p.spoken) == 0 || slices.Contains(p.spoken, family(p.Name)) {
		f.Cause = fmt.Sprintf("This build of %s and this Slurm do not meet through the plug-in %s.", s.Recipe.Title, p.Name)
	}
	if i := slices.IndexFunc(p.spoken, func(other string) bool { return other != p.Name && p.offers(other) }); i >= 0 {
		f.Remedy = fmt.Sprintf("Start it with srun --mpi=%s, which here is --launcher %s:%[1]s.", p.spoken[i], name)
	} else if p.offered != nil {
		f.Remedy += " It offers " + strings.Join(p.offered, ", ") + "."
	}
	s.findings.Replace(f)
}
