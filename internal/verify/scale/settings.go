package scale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/config/recipe"
)

// Settings are what to type, from the build to the launch.
type Settings struct {
	// Build is a command, where the stack needs options. Configure is for a build by hand instead.
	Build     string            `json:"build,omitempty"`
	Configure []string          `json:"configure"`
	Compile   string            `json:"compile,omitempty"`
	Env       map[string]string `json:"env"`
	Run       string            `json:"run,omitempty"`
}

func (j job) settings() Settings {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	fill := strings.NewReplacer("{nodes}", number(j.Nodes), "{ppn}", number(j.PPN), "{processes}", number(j.processes()),
		"{threads}", number(j.Threads), "{all_threads}", number(j.count(recipe.CountThreads).value), "{network}", j.model.Network)
	layers := []recipe.Steps{j.recipe.Scale.Steps, j.model.Steps}
	if j.Threads > 1 {
		layers = append(layers, j.recipe.Scale.Threads.Steps)
	}
	s := Settings{Configure: []string{}, Env: map[string]string{}}
	options := maps.Clone(j.asked)
	for _, steps := range layers {
		s.Configure = append(s.Configure, steps.Configure...)
		s.Compile, s.Run = cmp.Or(fill.Replace(steps.Compile), s.Compile), cmp.Or(fill.Replace(steps.Run), s.Run)
		for name, value := range steps.Env {
			s.Env[name] = fill.Replace(value)
		}
		for _, name := range steps.With {
			options[name] = j.asked[name]
		}
	}
	if stripes := j.stripes(); stripes > 1 {
		s.Env[j.model.StripeVariable] = number(stripes)
	}
	s.Run = j.withExports(s.Run, slices.Sorted(maps.Keys(s.Env)))
	if len(options) > 0 && len(s.Configure) == 0 {
		s.Build = "mpiport build PLATFORM " + j.stackFlags(options)
	}
	return s
}

// withExports names the variables in the line of a launcher that would not pass them to the ranks.
func (j job) withExports(run string, variables []string) string {
	var exports []string
	for _, name := range variables {
		exports = append(exports, strings.ReplaceAll(j.recipe.Scale.Export, "{name}", name))
	}
	return strings.NewReplacer(recipe.ExportsWord, strings.Join(exports, " "), "{variables}", strings.Join(variables, ",")).Replace(run)
}

func (j job) stackFlags(options map[string]string) string {
	words := []string{"--stack", strings.TrimSuffix(j.recipe.Name+"@"+j.Version, "@")}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		words = append(words, "--with", strings.TrimSuffix(name+"="+options[name], "="))
	}
	for _, name := range j.Without {
		words = append(words, "--without", name)
	}
	return shellescape.QuoteCommand(words)
}

// command judges the job again.
func (j job) command() string {
	line := fmt.Sprintf("mpiport scale %s --model %s --nodes %d --ppn %d", j.stackFlags(j.asked), j.model.Name, j.Nodes, j.PPN)
	add := func(flag string, value, usual int64) {
		if value > usual {
			line += fmt.Sprintf(" --%s %d", flag, value)
		}
	}
	add("threads", j.Threads, 1)
	add("peers", j.Peers, 0)
	add("num-qps", j.stripes(), 1)
	add("max-qp", j.MaxQP, 0)
	if j.FactsFile != "" {
		line += " --facts " + shellescape.Quote(j.FactsFile)
	}
	return line
}

// lines are the settings as a person types them.
func (s Settings) lines() [][]string {
	var run []string
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		run = append(run, name+"="+shellescape.Quote(s.Env[name]))
	}
	rows := [][]string{
		{"build", s.Build}, {"configure", strings.Join(s.Configure, " ")}, {"compile", s.Compile},
		{"run", strings.TrimSpace(strings.Join(run, " ") + " " + s.Run)},
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}
