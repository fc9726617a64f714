package recipe

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/config/condition"
)

// Checks holds the port checks. docs/reference/configuration.md is the reference.
type Checks struct {
	PortChecks PortChecks `toml:"check"`
}

// PortChecks are the checks of each kind.
type PortChecks struct {
	Fences   []FenceCheck   `toml:"fence"`
	Counters []CounterCheck `toml:"counter"`
	Layouts  []LayoutCheck  `toml:"layout"`
}

// Check is what every kind has: C that brings in a part of the stack, and where to compile it.
type Check struct {
	Rule
	// Subject names that part. A later check of the same kind and subject replaces an earlier one.
	Subject string `toml:"subject"`
	Drop    bool   `toml:"drop"`
	// Dir is the directory of the configured tree whose Makefile gives the compiler and its flags.
	Dir string `toml:"dir"`
	// Bundled says that Dir is a library which configure may replace with an outside copy. The check is then skipped.
	Bundled bool `toml:"bundled"`
	// Include lists more directories of headers, each looked for in the configured tree and in the source.
	Include []string `toml:"include"`
	// Code is the C. Once a recipe is finished it begins with the text of File.
	Code string `toml:"code"`
	File string `toml:"file"`
}

// FenceCheck lists the C statements that are to be barriers, by what they must keep in order.
type FenceCheck struct {
	Check
	Read  []string `toml:"read"`
	Write []string `toml:"write"`
	Full  []string `toml:"full"`
}

// CounterCheck says in C how to read a stack's timer.
type CounterCheck struct {
	Check
	// Start is a statement. Ticks and Hz are numbers, and Timer is a string that says which timer it is.
	Start string `toml:"start"`
	Ticks string `toml:"ticks"`
	Hz    string `toml:"hz"`
	Timer string `toml:"timer"`
	// Link holds the linker's arguments. The install's libraries are on its path.
	Link []string `toml:"link"`
}

// LayoutCheck lists the C types that go over the wire as they lie in memory.
type LayoutCheck struct {
	Check
	Types []string `toml:"types"`
}

// For returns the checks that apply to a cell.
func (p PortChecks) For(c condition.Context) PortChecks {
	return PortChecks{applying(p.Fences, c), applying(p.Counters, c), applying(p.Layouts, c)}
}

func (c Check) common() Check { return c }

func applying[T interface{ common() Check }](checks []T, c condition.Context) (picked []T) {
	for _, check := range checks {
		if !check.common().When.Holds(c) {
			continue
		}
		picked = slices.DeleteFunc(picked, func(earlier T) bool { return earlier.common().Subject == check.common().Subject })
		if !check.common().Drop {
			picked = append(picked, check)
		}
	}
	return picked
}

func (r *Recipe) finishChecks() error {
	var errs []error
	for i, c := range r.PortChecks.Fences {
		errs = append(errs, r.finishCheck(&r.PortChecks.Fences[i].Check, slices.Concat(c.Read, c.Write, c.Full), `barriers, such as write = ["WRITEBAR()"], under read, write or full`))
	}
	for i, c := range r.PortChecks.Counters {
		errs = append(errs, r.finishCheck(&r.PortChecks.Counters[i].Check, []string{c.Ticks}, `the C that reads the timer, such as ticks = "get_cycles()"`))
	}
	for i, c := range r.PortChecks.Layouts {
		errs = append(errs, r.finishCheck(&r.PortChecks.Layouts[i].Check, c.Types, `the structures, such as types = ["struct header"]`))
	}
	return firstError(errs...)
}

// finishCheck takes the pieces of C that the check examines, and words for them.
func (r *Recipe) finishCheck(c *Check, examined []string, wanted string) error {
	isBlank := func(text string) bool { return strings.TrimSpace(text) == "" }
	if isBlank(c.Subject) {
		return c.Pos.Errorf(`this check does not say what part of the stack it is about; add subject = "..."`)
	}
	if err := c.validate(r.OptionNames()); err != nil || c.Drop {
		return err
	}
	if len(examined) == 0 || slices.ContainsFunc(examined, isBlank) {
		return c.Pos.Errorf("this check has nothing to examine, or an empty entry; give %s", wanted)
	}
	for key, dirs := range map[string][]string{"dir": {c.Dir}, "include": c.Include} {
		for _, dir := range dirs {
			if dir != "" && dir != "." && !isBelow(dir) {
				return c.Pos.Key(key).Errorf(`%q is not a directory inside the source tree; write one such as "src/include"`, dir)
			}
		}
	}
	if c.File != "" {
		if !isBelow(c.File) {
			return c.Pos.Key("file").Errorf(`file must be a path under recipes/%s/, such as "timer.c", not %q`, r.Name, c.File)
		}
		text, err := r.ReadFile(c.File)
		if err != nil {
			return c.Pos.Key("file").Errorf("%w; put the file there, or give its text as code", err)
		}
		c.Code = textfile.Text(text) + "\n" + c.Code
	}
	if isBlank(c.Code) {
		return c.Pos.Errorf(`this check brings in nothing of the stack; add code = '#include "header.h"', or file = "check.c"`)
	}
	return nil
}

// Fences is a platform's [fences] table: the instructions that keep accesses to memory in order.
// A full fence serves as a read or a write fence too. Where the table lacks
// a kind and has another, the machine keeps that order by itself.
type Fences struct {
	Read  []Instruction `toml:"read"`
	Write []Instruction `toml:"write"`
	Full  []Instruction `toml:"full"`
}

// Instruction is a regular expression for a whole line of assembly.
type Instruction struct{ pattern *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Instruction) UnmarshalText(text []byte) (err error) {
	if _, err := regexp.Compile(string(text)); err != nil {
		return err
	}
	i.pattern, err = regexp.Compile(`(?i)^(?:` + string(text) + `)$`)
	return err
}

// Matches takes a line with single spaces, and none after a comma.
func (i Instruction) Matches(line string) bool { return i.pattern.MatchString(line) }

func (i Instruction) String() string { return i.pattern.String() }
