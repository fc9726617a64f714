package scale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
)

// job is a request with its names looked up. Alternatives are copies with something changed.
type job struct {
	Request
	recipe   *recipe.Recipe
	hardware hardware
	context  condition.Context
	// asked are the options that were named, which a build must name too.
	asked map[string]string
	model recipe.Model
}

func newJob(r *recipe.Recipe, req Request) (j job, err error) {
	j = job{Request: req, recipe: r, hardware: hardwareOf(req.Facts, req.MaxQP), asked: map[string]string{}}
	if len(r.Scale.Models) == 0 {
		return j, usage.Errorf("recipe %s says nothing of how it scales; add a [[scale.model]] to it", r.Name)
	}
	if j.context.Version, err = versionOf(r, req.Version); err != nil {
		return j, usage.Errorf("--stack %s@%s: %w", r.Name, req.Version, err)
	}
	j.context.Facts = facts.Flat{}
	if j.hardware.qps.known() {
		j.context.Facts["verbs.usable"] = []string{"true"}
	}
	if len(j.hardware.networks) == 1 {
		j.context.Facts["verbs.network"] = j.hardware.networks
	}
	if err := j.setOptions(); err != nil {
		return j, err
	}
	if j.model, err = j.pickModel(); err != nil {
		return j, err
	}
	if req.NumQPs > 1 && j.model.StripeVariable == "" {
		return j, usage.Errorf("--num-qps: %s's model %s does not stripe its connections; leave the flag out", r.Name, j.model.Name)
	}
	return j, nil
}

// versionOf takes any version of a stack that is only ever found installed.
func versionOf(r *recipe.Recipe, wanted string) (version.Version, error) {
	if wanted == "" {
		return r.Default, nil
	}
	v, err := version.Parse(wanted)
	if err == nil && len(r.Releases) > 0 {
		_, err = r.Release(v)
	}
	return v, err
}

// setOptions turns on what a build for this hardware would.
func (j *job) setOptions() error {
	j.Without = slices.Clone(j.Without)
	for i, name := range j.Without {
		j.Without[i] = j.recipe.OptionNamed(strings.ToLower(name))
		if err := j.recipe.CheckOption(j.Without[i], ""); err != nil {
			return usage.Errorf("--without: %w", err)
		}
	}
	for _, option := range j.With {
		name, value, _ := strings.Cut(option, "=")
		name = j.recipe.OptionNamed(strings.ToLower(name))
		if err := j.recipe.CheckOption(name, value); err != nil {
			return usage.Errorf("--with: %w", err)
		}
		if slices.Contains(j.Without, name) {
			return usage.Errorf("--with %s and --without %[1]s contradict each other; give one", name)
		}
		j.asked[name] = cmp.Or(value, j.recipe.Options[name].Default)
	}
	j.context.Options = maps.Clone(j.asked)
	for _, rule := range j.recipe.Enables {
		if _, decided := j.asked[rule.Option]; !decided && !slices.Contains(j.Without, rule.Option) && rule.When.Holds(j.context) {
			j.context.Options[rule.Option] = cmp.Or(rule.Value, j.recipe.Options[rule.Option].Default)
			if rule.Drop {
				delete(j.context.Options, rule.Option)
			}
		}
	}
	return nil
}

func (j job) withOption(name, value string) job {
	j.asked, j.context.Options = maps.Clone(j.asked), maps.Clone(j.context.Options)
	j.asked[name], j.context.Options[name] = value, value
	return j
}

// models lists those of this version.
func (j job) models() []recipe.Model {
	return slices.DeleteFunc(slices.Clone(j.recipe.Scale.Models), func(m recipe.Model) bool { return !m.When.Holds(j.context) })
}

// whyUnusable says why a model cannot be used here, or is empty.
func (j job) whyUnusable(m recipe.Model) string {
	for _, capability := range m.Needs {
		if slices.Contains(j.hardware.lacks, capability) {
			return "the facts show an adapter without " + strings.ToUpper(string(capability))
		}
	}
	for _, option := range m.With {
		if slices.Contains(j.Without, option) {
			return "it needs the option " + option
		}
	}
	built := j
	built.context.Options = j.asked
	for _, option := range m.With {
		built = built.withOption(option, j.asked[option])
	}
	for _, rule := range j.recipe.Unsupported {
		if rule.When.Holds(built.context) {
			return strings.TrimSuffix(rule.Why, ".")
		}
	}
	if j.PPN < m.MinPPN {
		return fmt.Sprintf("it needs %d processes a node or more", m.MinPPN)
	}
	return ""
}

func (j job) pickModel() (recipe.Model, error) {
	models, wanted := j.models(), strings.ToLower(j.Model)
	choices := slices.DeleteFunc(slices.Clone(models), func(m recipe.Model) bool {
		return wanted == "" && !m.Automatic || wanted != "" && wanted != m.Name && wanted != m.Network
	})
	if len(choices) == 0 {
		valid := names(models)
		if wanted == "" {
			return recipe.Model{}, usage.Errorf("no model of %s is automatic here; give --model one of: %s", j.recipe.Name, strings.Join(valid, ", "))
		}
		for _, m := range models {
			valid = append(valid, m.Network)
		}
		return recipe.Model{}, usage.Errorf("--model: %s", usage.Unknown(j.recipe.Name+" model", j.Model, valid))
	}
	// What an option asks for comes first, then what the build has anyway.
	preference := func(m recipe.Model) int {
		switch {
		case len(m.With) > 0 && hasAll(j.asked, m.With):
			return 2
		case hasAll(j.context.Options, m.With):
			return 1
		}
		return 0
	}
	slices.SortStableFunc(choices, func(a, b recipe.Model) int { return preference(b) - preference(a) })
	if i := slices.IndexFunc(choices, func(m recipe.Model) bool { return j.whyUnusable(m) == "" }); i >= 0 {
		return choices[i], nil
	}
	return recipe.Model{}, usage.Errorf("model %s cannot be used: %s; change that, or give --model one of: %s", choices[0].Name, j.whyUnusable(choices[0]), strings.Join(names(models), ", "))
}

// withLayout is the job in another layout. The stack then falls back by itself from a model that cannot do it.
func (j job) withLayout(l Layout) (other job, usable bool) {
	if j.Layout = l; j.whyUnusable(j.model) == "" {
		return j, true
	}
	for _, m := range j.models() {
		if j.model.Automatic && m.Automatic && m.Network == j.model.Network && j.whyUnusable(m) == "" {
			j.model = m
			return j, true
		}
	}
	return j, false
}

func hasAll(options map[string]string, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { _, on := options[name]; return !on })
}

func names(models []recipe.Model) []string {
	all := make([]string, len(models))
	for i, m := range models {
		all[i] = m.Name
	}
	return all
}
