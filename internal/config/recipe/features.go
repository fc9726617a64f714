package recipe

import (
	"slices"

	"github.com/mpiport/mpiport/internal/config/version"
)

// Feature is something that was asked for, and how the finished install shows that it has it.
type Feature struct {
	Rule
	Name string `toml:"name"`
	// Report is a command of the install, whose output must match each of Patterns.
	Report   []string  `toml:"report"`
	Patterns []Pattern `toml:"patterns"`
	// Files and Links are globs: for files of the install, and for libraries that one of its libraries depends on.
	Files []string `toml:"files"`
	Links []string `toml:"links"`
}

func (f Feature) validate(options []string) error {
	if (len(f.Report) == 0) != (len(f.Patterns) == 0) || len(f.Report)+len(f.Files)+len(f.Links) == 0 {
		return f.Pos.Errorf(`a feature needs report = ["bin/program", ...] with patterns = ['...'], or files, or links`)
	}
	return firstError(checkName(f.Pos, "name", f.Name), checkGlobs(f.Pos, slices.Concat(f.Files, f.Links, f.Report[:min(1, len(f.Report))])...), f.Rule.validate(options))
}

// Measure is a Fortran program that prints, as NAME=value lines, what a cross build's configure cannot find out.
type Measure struct {
	Rule
	// Program lies beside the recipe.
	Program string `toml:"program"`
	// Each has the program built once for each entry, with the entry's words defined as ARG1, ARG2 and so on.
	// One that does not compile is skipped.
	Each [][]string `toml:"each"`
}

func (m Measure) validate(options []string) error {
	if !isBelow(m.Program) {
		return m.Pos.Errorf(`a measure table needs program = "file.F90", which lies in the recipe's directory`)
	}
	return m.Rule.validate(options)
}

// String is the pattern as the recipe has it.
func (p Pattern) String() string { return p.re.String() }

// Oldest is the first version of an option's library that will do.
type Oldest struct {
	Rule
	Option  string          `toml:"option"`
	Library version.Version `toml:"library"`
}

func (o Oldest) validate(options []string) error {
	if o.Library.IsZero() {
		return o.Pos.Errorf(`this table names no version; add library = "..."`)
	}
	return firstError(checkChoice(o.Pos.Key("option"), "option", o.Option, options...), o.Rule.validate(options))
}
