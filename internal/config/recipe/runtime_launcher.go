package recipe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// In a launcher's Arguments, each of these words stands for several.
const (
	ArgsWord    = "{args}"
	BindWord    = "{bind}"
	ExportsWord = "{exports}"
)

// Launcher is a program that starts ranks. docs/reference/configuration.md is the reference of its keys.
type Launcher struct {
	// Names are what --launcher calls it, besides its key under [launchers].
	Names []string `toml:"names"`
	// Program lists globs below the prefix, best first. Command is a program on the hosts' PATH instead.
	// The usual launcher needs neither where the layout names it.
	Program []string `toml:"program"`
	Command string   `toml:"command"`
	// HasFile is a glob for a file without which the install does not have this launcher.
	HasFile string `toml:"has_file"`
	// Arguments is all that stands between the launcher and the ranks' program.
	Arguments []string `toml:"arguments"`
	// Ranks is short for Arguments that put the three lists first, and these last.
	Ranks []string `toml:"ranks"`
	// Export passes the variable {name}, of {value}, to the ranks, for a launcher that does not pass them all.
	Export []string `toml:"export"`
	// HostLine is each host's line in {hostfile}.
	HostLine string `toml:"host_line"`
	// Bind has the arguments for each of Bindings.
	Bind map[string][]string `toml:"bind"`
	// RankVariable is where a process finds its rank, for a launcher that speaks neither PMI nor PMIx.
	RankVariable string `toml:"rank_variable"`
	// Node is the kind of node that it needs, if it needs one.
	Node string `toml:"node"`
	// Detached says that a daemon starts the ranks, so that they are no descendants of the launcher.
	Detached bool `toml:"detached"`
	// Plugins are the values of {plugin} that the stack speaks, best first. Of those with one name that apply, the last counts.
	Plugins []Plugin     `toml:"plugin"`
	Pos     tomlfile.Pos `toml:"-"`
}

// Plugin is one of Slurm's MPI plug-ins, and the installs that speak it.
type Plugin struct {
	Setting
	Name string `toml:"name"`
}

// IsPluginName reports whether a plug-in could be so called.
func IsPluginName(name string) bool { return variableSyntax.MatchString(name) }

// RankVariables lists those in which a process may find its rank, best first.
func (l Launcher) RankVariables() []string {
	if l.RankVariable != "" {
		return []string{l.RankVariable}
	}
	return []string{"PMI_RANK", "PMIX_RANK"}
}

// Bindings lists what ranks can be bound to.
func Bindings() []string { return []string{"none", "hwthread", "core", "socket", "numa"} }

// Line is the launcher's arguments, with their placeholders.
func (l Launcher) Line() []string {
	if l.Arguments != nil {
		return l.Arguments
	}
	return slices.Concat([]string{ArgsWord, BindWord, ExportsWord}, l.Ranks)
}

// LauncherNames lists all that --launcher takes, the usual launcher's names first.
func (r Runtime) LauncherNames() []string {
	names := slices.Clone(r.Launcher.Names)
	for _, key := range slices.Sorted(maps.Keys(r.Launchers)) {
		names = append(append(names, key), r.Launchers[key].Names...)
	}
	return names
}

// FindLauncher returns a launcher with all its names. The empty name is the usual one's.
func (r Runtime) FindLauncher(name string) (l Launcher, usual, found bool) {
	if name == "" || slices.Contains(r.Launcher.Names, name) {
		return r.Launcher, true, true
	}
	for key, l := range r.Launchers {
		if l.Names = append([]string{key}, l.Names...); slices.Contains(l.Names, name) {
			return l, false, true
		}
	}
	return Launcher{}, false, false
}

var launcherSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]*$`)

func (r Runtime) validateLaunchers() error {
	errs := []error{r.Launcher.validate()}
	seen := map[string]bool{}
	claim := func(pos tomlfile.Pos, names ...string) {
		for _, name := range names {
			if !launcherSyntax.MatchString(name) || seen[name] {
				errs = append(errs, pos.Errorf("%q cannot name a launcher; use lower-case letters, digits, _ . and -, and each name once", name))
			}
			seen[name] = true
		}
	}
	claim(r.Launcher.Pos.Key("names"), r.Launcher.Names...)
	for _, key := range slices.Sorted(maps.Keys(r.Launchers)) {
		l := r.Launchers[key]
		claim(l.Pos, append([]string{key}, l.Names...)...)
		if !l.hasProgram() {
			errs = append(errs, l.Pos.Errorf(`launcher %s has no program; add program = ["bin/..."], or command = "..." for one on PATH`, key))
		}
		if !l.hasArguments() {
			errs = append(errs, l.Pos.Errorf(`launcher %s has no arguments; add some, such as arguments = ["{args}", "-np", "{ranks}"]`, key))
		}
		errs = append(errs, l.validate())
	}
	for _, setting := range r.Settings() {
		if setting.Launcher != "" {
			errs = append(errs, checkChoice(setting.Pos.Key("launcher"), "launcher", setting.Launcher, r.LauncherNames()...))
		}
	}
	return firstError(errs...)
}

func (l Launcher) hasProgram() bool   { return len(l.Program) > 0 || l.Command != "" }
func (l Launcher) hasArguments() bool { return len(l.Ranks) > 0 || l.Arguments != nil }

func (l Launcher) validate() error {
	lists := []string{ArgsWord, BindWord, ExportsWord}
	errs := []error{
		checkGlobs(l.Pos.Key("program"), l.Program...), checkGlobs(l.Pos.Key("has_file"), l.HasFile),
		checkPlaceholders(l.Pos.Key("ranks"), jobPlaceholders, l.Ranks...),
		checkPlaceholders(l.Pos.Key("arguments"), slices.Concat(jobPlaceholders, lists), l.Arguments...),
		checkPlaceholders(l.Pos.Key("export"), []string{"{name}", "{value}"}, l.Export...),
		checkPlaceholders(l.Pos.Key("host_line"), []string{"{host}", "{ppn}"}, l.HostLine),
	}
	if l.RankVariable != "" && !variableSyntax.MatchString(l.RankVariable) {
		errs = append(errs, l.Pos.Key("rank_variable").Errorf("%q cannot name a variable; use letters, digits and _", l.RankVariable))
	}
	if l.Node != "" {
		errs = append(errs, checkChoice(l.Pos.Key("node"), "node", l.Node, "local", "qemu-user", "vm", "ssh", "slurm"))
	}
	for _, plugin := range l.Plugins {
		if !IsPluginName(plugin.Name) || len(plugin.Args) > 0 {
			errs = append(errs, plugin.Pos.Errorf(`a plug-in has a name as srun --mpi=list gives it, such as name = "pmi2", and no args`))
		}
		errs = append(errs, plugin.validate())
	}
	if len(l.Program) > 0 && l.Command != "" {
		errs = append(errs, l.Pos.Key("command").Errorf("a launcher has either program or command; remove one"))
	}
	for _, list := range lists {
		if slices.ContainsFunc(l.Arguments, func(word string) bool { return word != list && strings.Contains(word, list) }) {
			errs = append(errs, l.Pos.Key("arguments").Errorf("%s stands for several words; make it a word of its own", list))
		}
	}
	if len(l.Export) > 0 && !slices.Contains(l.Line(), ExportsWord) {
		errs = append(errs, l.Pos.Key("arguments").Errorf("export would go unused; add %q where the variables belong", ExportsWord))
	}
	for _, binding := range slices.Sorted(maps.Keys(l.Bind)) {
		errs = append(errs, checkChoice(l.Pos.Key("bind"), "binding", binding, Bindings()...),
			checkPlaceholders(l.Pos.Key("bind"), jobPlaceholders, l.Bind[binding]...))
	}
	return firstError(errs...)
}
