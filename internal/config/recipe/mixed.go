package recipe

import (
	"slices"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Mixing holds how one job spans two architectures. docs/reference/configuration.md is the reference of its keys.
type Mixing struct {
	// Mixed is nil for a stack that cannot.
	Mixed *Mixed `toml:"mixed"`
}

// Mixed is what a job across two architectures needs, beyond one across hosts.
type Mixed struct {
	// Option is the one that both builds must have on.
	Option string `toml:"option"`
	// BuiltWithout matches in the bytes of a library that was built without Option, by whomever.
	BuiltWithout *Pattern `toml:"built_without"`
	Unsupported  []Rule   `toml:"unsupported"`
	// Unset lists variables by which the launcher hands its own install on to the ranks.
	Unset []string `toml:"unset"`
	// Launch follows the recipe's own. Here, hosts counts machines: both daemons may be on one.
	Launch []Setting    `toml:"launch"`
	Skips  []MixedSkip  `toml:"skip"`
	Faults []MixedFault `toml:"fault"`
	Pos    tomlfile.Pos `toml:"-"`
}

// MixedSkip leaves tests out of a mixed job.
type MixedSkip struct {
	Rule
	Tests []string `toml:"tests"`
}

// MixedFault is a known fault between ranks whose pointers differ in size.
type MixedFault struct {
	Rule
	// Patch is the file under patches/ that fixes it.
	Patch string `toml:"patch"`
	// FromBytes is the smallest message that shows it.
	FromBytes int `toml:"from_bytes"`
	// Workaround holds the variables that keep clear of it.
	Workaround map[string]string `toml:"workaround"`
}

func (r *Recipe) finishMixing() error {
	m := r.Mixed
	if m == nil {
		return nil
	}
	options := r.OptionNames()
	var errs []error
	if m.Option != "" {
		errs = append(errs, checkChoice(m.Pos.Key("option"), "option", m.Option, options...))
	}
	if m.BuiltWithout != nil && (m.Option == "" || m.BuiltWithout.re.MatchString("")) {
		errs = append(errs, m.Pos.Key("built_without").Errorf("built_without needs an option, and words that only a library without it holds"))
	}
	errs = append(errs, checkVariables(m.Pos.Key("unset"), m.Unset...))
	for _, rule := range m.Unsupported {
		errs = append(errs, rule.validate(options))
	}
	for _, setting := range m.Launch {
		errs = append(errs, setting.validate(), setting.When.CheckOptions(options))
	}
	for _, skip := range m.Skips {
		if len(skip.Tests) == 0 {
			errs = append(errs, skip.Pos.Errorf(`this table skips nothing; add tests = ["io"]`))
		}
		errs = append(errs, skip.validate(options))
	}
	for _, fault := range m.Faults {
		if !isBelow(fault.Patch) {
			errs = append(errs, fault.Pos.Key("patch").Errorf(`patch must be a path under patches/, such as "%s/fix.patch", not %q`, r.Name, fault.Patch))
		}
		if fault.FromBytes < 0 {
			errs = append(errs, fault.Pos.Key("from_bytes").Errorf("%d is no size; give bytes from 0 up", fault.FromBytes))
		}
		for name := range fault.Workaround {
			errs = append(errs, checkVariables(fault.Pos.Key("workaround"), name))
		}
		errs = append(errs, fault.validate(options))
	}
	return firstError(errs...)
}

func checkVariables(pos tomlfile.Pos, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return !variableSyntax.MatchString(name) }); i >= 0 {
		return pos.Errorf("%q cannot name a variable; use letters, digits and _", names[i])
	}
	return nil
}
