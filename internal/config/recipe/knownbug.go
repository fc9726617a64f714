package recipe

import (
	"path"
	"slices"
)

// KnownBug is a way in which a stack departs from the standard. The conformance tests report it, and do not fail for it.
type KnownBug struct {
	Rule
	// Links is a glob of a library that the MPI library must depend on, and Hosts the job's span, as for a setting.
	Links string `toml:"links"`
	Hosts Span   `toml:"hosts" digest:"omitempty"`
	// Transports holds globs of the transports over which it shows, and empty means any.
	Transports []string `toml:"transports" digest:"omitempty"`
	// Cases holds globs of TEST/CASE. Calls, Types and Ops hold globs of what is wrong there, and empty means any.
	Cases []string `toml:"cases"`
	Calls []string `toml:"calls"`
	Types []string `toml:"types"`
	Ops   []string `toml:"ops"`
	// Aborts says that it crashes or hangs, so that its cases run only when their test is named.
	Aborts bool `toml:"aborts"`
	// Sometimes says that it depends on the CPU, the transport or the build, so that a pass is no surprise.
	Sometimes bool `toml:"sometimes"`
	// FixedBy names the patch that an install without the bug has.
	FixedBy string `toml:"fixed_by"`
}

// In reports whether the bug shows in a case of a test.
func (b KnownBug) In(test, name string) bool { return matchesAny(b.Cases, test+"/"+name) }

// Over reports whether the bug shows over a transport.
func (b KnownBug) Over(transport string) bool { return matchesAny(b.Transports, transport) }

// Explains reports whether the bug is a wrong result of that call, on that type, with that operation.
func (b KnownBug) Explains(call, datatype, op string) bool {
	return matchesAny(b.Calls, call) && matchesAny(b.Types, datatype) && matchesAny(b.Ops, op)
}

// Remedy says what a user can do about it.
func (b KnownBug) Remedy() string {
	if b.FixedBy == "" {
		return "Avoid that call, or use a version that does not have the bug."
	}
	return "Avoid that call, or use a build that has the patch " + b.FixedBy + "; mpiport plan shows whether a version gets it."
}

func matchesAny(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { matches, _ := path.Match(glob, name); return matches })
}

func (b KnownBug) validate() error {
	if len(b.Cases) == 0 {
		return b.Pos.Errorf(`a known bug must say where it shows; add cases = ["TEST/CASE"], as mpiport smoke names them`)
	}
	for _, glob := range slices.Concat(b.Cases, b.Calls, b.Types, b.Ops, b.Transports, []string{b.Links}) {
		if _, err := path.Match(glob, ""); err != nil {
			return b.Pos.Errorf("%q is no glob; close its bracket", glob)
		}
	}
	return b.Hosts.validate(b.Pos)
}
