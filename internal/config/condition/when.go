// Package condition is the typed `when` table of recipes and platforms.
package condition

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// When holds if all its keys do. The zero value always holds.
type When struct {
	version       version.Range
	cross         *bool
	host          []string
	with, without []string
	optionsPos    tomlfile.Pos
	facts         Facts
}

// Context is what a condition is tested against.
type Context struct {
	Version version.Version
	Cross   bool
	// Host is the architecture of the machine that builds.
	Host string
	// Options has an entry for each option that is on.
	Options map[string]string
	Facts   facts.Flat
	// FactOrigins says where a fact came from, if that is worth saying.
	FactOrigins map[string]string
}

// DecodeEntry implements tomlfile.EntryDecoder.
func (w *When) DecodeEntry(e tomlfile.Entry) (err error) {
	switch e.Name {
	case "version":
		w.version, err = tomlfile.Value[version.Range](e)
	case "cross":
		w.cross, err = tomlfile.Value[*bool](e)
	case "host":
		w.host, err = tomlfile.Values[string](e)
	case "with":
		w.with, err = tomlfile.Values[string](e)
		w.optionsPos = e.Pos
	case "without":
		w.without, err = tomlfile.Values[string](e)
		w.optionsPos = e.Pos
	default:
		err = w.facts.decode(e, "condition", []string{"version", "cross", "host", "with", "without"})
	}
	return err
}

// CheckOptions refuses a condition on an option that is not among known.
func (w When) CheckOptions(known []string) error {
	for _, name := range slices.Concat(w.with, w.without) {
		if !slices.Contains(known, name) {
			return w.optionsPos.Errorf("%s", usage.Unknown("option", name, known))
		}
	}
	return nil
}

// Holds tests the condition. A fact that is not known matches nothing.
func (w When) Holds(c Context) bool {
	isOn := func(option string) bool { _, on := c.Options[option]; return on }
	isOff := func(option string) bool { return !isOn(option) }
	if !w.version.Contains(c.Version) || (w.cross != nil && *w.cross != c.Cross) ||
		(w.host != nil && !slices.Contains(w.host, c.Host)) ||
		slices.ContainsFunc(w.with, isOff) || slices.ContainsFunc(w.without, isOn) {
		return false
	}
	for name := range w.facts.Values {
		if len(w.matching(name, c)) == 0 {
			return false
		}
	}
	return true
}

// TestsHost reports whether the condition depends on the machine that builds.
func (w When) TestsHost() bool { return w.host != nil || w.cross != nil }

// TestsFacts reports whether the condition depends on a fact.
func (w When) TestsFacts() bool { return len(w.facts.Values) > 0 }

// Because words what makes a condition that holds hold, one phrase a key.
func (w When) Because(c Context) []string {
	var phrases []string
	if !w.version.IsZero() {
		phrases = append(phrases, "version "+w.version.String())
	}
	if w.cross != nil {
		phrases = append(phrases, map[bool]string{true: "a cross build", false: "a native build"}[*w.cross])
	}
	if w.host != nil {
		phrases = append(phrases, "built on "+c.Host)
	}
	for _, name := range w.with {
		phrases = append(phrases, "with "+name)
	}
	for _, name := range w.without {
		phrases = append(phrases, "without "+name)
	}
	for _, name := range slices.Sorted(maps.Keys(w.facts.Values)) {
		phrase := fmt.Sprintf("%s = %s", name, strings.Join(w.matching(name, c), ", "))
		if origin := c.FactOrigins[name]; origin != "" {
			phrase += " (" + origin + ")"
		}
		phrases = append(phrases, phrase)
	}
	return phrases
}

// matching returns the fact's values that the condition accepts.
func (w When) matching(name string, c Context) []string {
	return slices.DeleteFunc(slices.Clone(c.Facts[name]), func(value string) bool {
		return !slices.Contains(w.facts.Values[name], value)
	})
}

// ForAnyVersion is the condition less its version range, for a caller that does not know the version.
func (w When) ForAnyVersion() When {
	w.version = version.Range{}
	return w
}

// AllowsVersion reports whether the condition could hold for a version, whatever else it asks.
func (w When) AllowsVersion(v version.Version) bool { return w.version.Contains(v) }
