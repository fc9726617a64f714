package launch

import (
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Plugin is how ranks that Slurm starts find each other: srun's --mpi.
type Plugin struct {
	recipe.Plugin
	// Supported lists the install's, best first. Offered lists Slurm's, and is nil where that is not known.
	Supported, Offered []string
}

// Supports reports whether the install can use a plug-in.
func (p Plugin) Supports(name string) bool { return slices.Contains(p.Supported, family(name)) }

// Offers reports whether Slurm has a plug-in, or may have.
func (p Plugin) Offers(name string) bool {
	return p.Offered == nil || slices.Contains(p.Offered, name)
}

// family makes pmix of pmix_v4.
func family(plugin string) string {
	name, _, _ := strings.Cut(plugin, "_v")
	return name
}

// choosePlugin takes the forced one, or else the install's best that Slurm offers.
func (b *Testbed) choosePlugin(forced string, isForced bool) error {
	if len(b.Launcher.Plugins) == 0 {
		if isForced {
			return usage.Errorf("--launcher %s: that launcher has no plug-ins; leave out %q", b.LauncherName, ":"+forced)
		}
		return nil
	}
	plugins := b.Conditions.Plugins(b.Launcher.Plugins)
	p := &b.Launcher.Plugin
	for _, plugin := range plugins {
		p.Supported = append(p.Supported, plugin.Name)
	}
	if len(b.Conditions.Hosts) > 0 && b.Conditions.Hosts[0].Facts.Slurm != nil {
		p.Offered = b.Conditions.Hosts[0].Facts.Slurm.MPI
	}
	switch {
	case isForced && !recipe.IsPluginName(forced):
		return usage.Errorf("--launcher %s: name a plug-in after the colon, such as pmi2, pmix or none", b.LauncherName)
	case isForced && !p.Offers(forced):
		return usage.Errorf("--launcher %s: this Slurm has no such plug-in; srun --mpi=list offers %s", b.LauncherName, strings.Join(p.Offered, ", "))
	case isForced:
		if i := slices.Index(p.Supported, family(forced)); i >= 0 {
			p.Plugin = plugins[i]
		}
		p.Name = forced
	case len(plugins) == 0:
		return usage.Errorf("recipe %s knows no Slurm plug-in that this install supports; force one, as in --launcher %s:pmi2", b.Recipe.Name, b.Launcher.Name())
	default:
		p.Plugin = plugins[max(slices.IndexFunc(p.Supported, p.Offers), 0)]
	}
	return nil
}
