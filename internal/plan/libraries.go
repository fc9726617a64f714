package plan

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

// installsMark stands for the home's directory of installs, so that no name or key depends on where the home is.
const installsMark = "{installs}"

// LibrarySearch reports whether the target has the library of an option.
type LibrarySearch func(Toolchain, recipe.Option) bool

// addLibraries plans the libraries that the options call for, and that are not to be the site's.
func (cl *cell) addLibraries(c *catalog.Catalog) error {
	asked, err := cl.req.askedLibraries(c)
	if err != nil {
		return err
	}
	why := map[string]result.Choice{}
	var sites []string
	for _, name := range slices.Sorted(maps.Keys(cl.Options)) {
		option := cl.Recipe.Options[name]
		switch given := filepath.IsAbs(cl.Options[name]); {
		case option.Builds == "":
		case asked[option.Builds] != "" && given:
			return usage.Errorf("--with %s=%s and --build-library %s contradict each other; give one", name, cl.Options[name], option.Builds)
		case asked[option.Builds] != "":
			why[option.Builds] = result.Choice{Why: "Built first, as asked for.", From: result.FromCommandLine, Because: []string{}}
		case !given && cl.Toolchain.Cross && (cl.req.TargetHas == nil || !cl.req.TargetHas(cl.Toolchain, option)):
			why[option.Builds] = result.Choice{
				Why: "Built first, as the target has no " + option.Library + ".", From: option.Pos.Key("builds").String(), Because: []string{"a cross build", "with " + name},
			}
		default:
			sites = append(sites, option.Builds)
		}
	}
	// A process holds one copy of a library, so what the site's libraries are built on is the site's too.
	for _, name := range sites {
		for _, below := range builtOn(c, name) {
			if asked[below] != "" {
				return usage.Errorf("the site's %s is built on the site's %s, and a process can hold only one; add --build-library %[1]s, or leave out --build-library %[2]s", name, below)
			}
			delete(why, below)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(why)) {
		if err := cl.addLibrary(c, name, asked[name], why[name]); err != nil || cl.Unsupported != nil {
			return err
		}
	}
	return nil
}

// askedLibraries maps the name of each library of --build-library to its NAME or NAME@VERSION.
func (s Selection) askedLibraries(c *catalog.Catalog) (map[string]string, error) {
	asked := map[string]string{}
	for _, text := range s.BuildLibraries {
		ref, err := c.Library(text)
		if err == nil && ref.HasVersion() {
			_, err = ref.Recipe.Release(ref.Version)
		}
		if err != nil {
			return nil, usage.Errorf("--build-library: %w", err)
		}
		asked[ref.Name] = ref.String()
	}
	return asked, nil
}

// builtOn lists the libraries below a library.
func builtOn(c *catalog.Catalog, library string) (below []string) {
	ref, _ := c.Library(library) // the catalog has checked the options' names
	for _, name := range ref.Recipe.OptionNames() {
		if other := ref.Recipe.Options[name].Builds; other != "" {
			below = slices.Concat(below, []string{other}, builtOn(c, other))
		}
	}
	return below
}

func (cl *cell) addLibrary(c *catalog.Catalog, name, asked string, why result.Choice) error {
	if asked == "" {
		asked = name
	}
	r, release, chosen, err := pickRelease(c, cl.Platform, asked)
	if err != nil {
		return err
	}
	library, err := resolveCell(c, cl.libraryRequest(r), r, release, chosen)
	if err != nil {
		return err
	}
	if refusal := library.Unsupported; refusal != nil {
		cl.Unsupported = &result.Refusal{Why: library.Title() + " would have to be built. " + refusal.Why, From: refusal.From}
		return nil
	}
	reasons := slices.DeleteFunc(slices.Clone(library.Choices), func(choice result.Choice) bool { return choice.Kind != result.ChoiceLibrary })
	why.Kind, why.Values = result.ChoiceLibrary, []string{name + "@" + release.Version.String()}
	reasons = append(reasons, why)
	for i, next := range library.WithLibraries() {
		if cl.BuiltLibrary(next.Recipe.Name) == nil {
			cl.Built, cl.Choices = append(cl.Built, next), append(cl.Choices, reasons[i])
		}
	}
	return nil
}

// libraryRequest keeps of the request what a library shares with its stack: the compilers, the facts and the site's other libraries.
func (cl *cell) libraryRequest(library *recipe.Recipe) Request {
	machine := *cl.Platform
	machine.Toolchain.GivenConfigure = nil
	machine.Toolchain.Configure = slices.DeleteFunc(slices.Clone(machine.Toolchain.Configure), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	req := cl.req
	req.Platform, req.Selection = &machine, Selection{BuildLibraries: req.BuildLibraries, WithoutPatches: req.WithoutPatches}
	for _, name := range library.OptionNames() {
		for own, dir := range cl.Options {
			if builds := library.Options[name].Builds; builds != "" && builds == cl.Recipe.Options[own].Builds && filepath.IsAbs(dir) {
				req.With = append(req.With, name+"="+dir)
			}
		}
	}
	return req
}

// optionValue leaves the mark of an option whose library is built, as that has no name until it is inspected.
func (cl *cell) optionValue(name string) string {
	if cl.BuiltLibrary(cl.Recipe.Options[name].Builds) != nil {
		return "{" + name + "}"
	}
	return cl.Options[name]
}

// libraryNeeds is what the recipes of the libraries need, with their conditions settled.
func (cl *cell) libraryNeeds() (needs []recipe.Need) {
	for _, library := range cl.Built {
		for _, need := range library.Recipe.Needs {
			context := library.Context()
			if context.Facts = cl.context.Facts; need.When.Holds(context) {
				need.When = condition.When{}
				needs = append(needs, need)
			}
		}
	}
	return needs
}

// checkBuilt refuses a --build-library that none of the plans has a use for.
func (s Selection) checkBuilt(c *catalog.Catalog, plans []*Plan) error {
	asked, err := s.askedLibraries(c)
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if slices.ContainsFunc(plans, func(p *Plan) bool { return p.Unsupported != nil || p.BuiltLibrary(name) != nil }) {
			continue
		}
		for _, p := range plans {
			if option := optionFor(c, p.Recipe, name); option != "" {
				if _, on := p.Options[option]; on {
					return usage.Errorf("--build-library %s: only %s uses it, and that is the site's; add --build-library %[2]s", name, p.Recipe.Options[option].Builds)
				}
				return usage.Errorf("--build-library %s: nothing that is built uses it; add --with %s", name, option)
			}
		}
		return usage.Errorf("--build-library %s: none of these stacks has an option that uses it; leave it out", name)
	}
	return err
}

// optionFor finds the option that builds a library, or else one whose library is built on it.
func optionFor(c *catalog.Catalog, r *recipe.Recipe, library string) (found string) {
	for _, name := range r.OptionNames() {
		if builds := r.Options[name].Builds; builds == library {
			return name
		} else if builds != "" && slices.Contains(builtOn(c, builds), library) {
			found = name
		}
	}
	return found
}

// BuiltLibrary is the plan of a library that is built first, or nil.
func (p *Plan) BuiltLibrary(name string) *Plan {
	if i := slices.IndexFunc(p.Built, func(library *Plan) bool { return library.Recipe.Name == name }); i >= 0 {
		return p.Built[i]
	}
	return nil
}

// WithLibraries lists all that is built for the plan, in order: its libraries, and then itself.
func (p *Plan) WithLibraries() []*Plan { return append(slices.Clone(p.Built), p) }

// PrefixIn is the plan's own place in a home's directory of installs.
func (p *Plan) PrefixIn(installs string) string {
	return path.Join(installs, p.Platform.Name, p.Name())
}

// ConfigureLine is the whole configure line, for an install at prefix whose libraries are built below installs.
func (p *Plan) ConfigureLine(prefix, installs string) []string {
	return append([]string{"--prefix=" + prefix}, p.placed(p.ConfigureArgs(), installs)...)
}

// MakeArgs is the same for make.
func (p *Plan) MakeArgs(installs string) []string {
	return p.placed(p.withLibraryPrefixes(p.Values(result.ChoiceMake)), installs)
}

func (p *Plan) placed(args []string, installs string) []string {
	if len(p.Built) == 0 || installs == "" {
		return args
	}
	return replaceInAll(args, installsMark, installs)
}

// withLibraryPrefixes fills in the marks that optionValue has left.
func (p *Plan) withLibraryPrefixes(args []string) []string {
	for _, name := range p.Recipe.OptionNames() {
		if library := p.BuiltLibrary(p.Recipe.Options[name].Builds); library != nil {
			args = replaceInAll(args, "{"+name+"}", library.PrefixIn(installsMark))
		}
	}
	return args
}

func replaceInAll(args []string, mark, value string) (replaced []string) {
	for _, arg := range args {
		replaced = append(replaced, strings.ReplaceAll(arg, mark, value))
	}
	return replaced
}

// libraryDirArgs tells configure the library directories that it would not try.
func (p *Plan) libraryDirArgs() (args []string) {
	for _, name := range slices.Sorted(maps.Keys(p.LibraryDirs)) {
		if flag := p.Recipe.Options[name].LibDir; flag != "" {
			args = append(args, flag+"="+p.LibraryDirs[name])
		}
	}
	return args
}

// libraryFlags lets the compiler, the linker and the loader find the libraries that are built, also those that no option names.
func (p *Plan) libraryFlags() (preprocessor, linker []string) {
	for _, library := range p.Built {
		prefix := library.PrefixIn(installsMark)
		preprocessor = append(preprocessor, "-I"+prefix+"/include")
		// A cross linker looks for a run path below its sysroot.
		linker = append(linker, "-L"+prefix+"/lib", "-Wl,-rpath,"+prefix+"/lib", "-Wl,-rpath-link,"+prefix+"/lib")
	}
	return preprocessor, linker
}
