package driver

import (
	"reflect"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// installedSlot finds a job's install. Failing one with just its flags, it takes the newest that has what the
// command line asks for: that may have been built for other facts, on another host, or by an older mpiport.
func (d *Driver) installedSlot(j job, asked plan.Selection) (install.Slot, error) {
	if j.slot.Latest() != "" {
		return j.slot, nil
	}
	if reflect.DeepEqual(asked.Toolchain, platform.Toolchain{}) {
		if slot, _, found := install.NewestThat(d.Home, j.plan, func(m install.Manifest) bool { return answers(m, j.plan, asked) }); found {
			d.say("%s has no install with just these flags, so the newest one that fits is taken", j.plan.Title())
			return slot, nil
		}
	}
	return j.slot, usage.Errorf("%s is not installed for %s; run mpiport build %[2]s --stack %s@%s with the same options, or name an install with --prefix",
		j.plan.Title(), j.cell.Platform, j.cell.Stack, j.cell.Version)
}

func answers(m install.Manifest, p *plan.Plan, asked plan.Selection) bool {
	for _, option := range slices.Concat(asked.With, asked.Without) {
		name, _, _ := strings.Cut(strings.ToLower(option), "=")
		name = p.Recipe.OptionNamed(name)
		want, wanted := p.Options[name]
		if got, on := m.Options[name]; on != wanted || got != want {
			return false
		}
	}
	return len(asked.With)+len(asked.Without)+len(asked.WithoutPatches) == 0 || leavesOutTheSame(m, p)
}

func leavesOutTheSame(m install.Manifest, p *plan.Plan) bool {
	theirs := plan.Plan{Choices: m.Choices}
	return slices.Equal(theirs.Values(result.ChoiceLeftOut), p.Values(result.ChoiceLeftOut))
}
