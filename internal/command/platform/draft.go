package platform

import (
	"bytes"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"github.com/mpiport/mpiport/facts"
)

// draft is what the file is written from.
type draft struct {
	// Extends is empty for an architecture that has no platform yet.
	Extends string
	Generic bool
	Machine machine
	// Triple is empty where the parent's serves.
	Triple string
	// Facts hold on all the probed nodes, of which Node is the first. They are nil without a probe.
	Facts    facts.Flat
	Node     facts.Node
	Versions []stackVersion
}

// stackVersion replaces a default that the platform cannot build.
type stackVersion struct{ Stack, Version, Why string }

//go:embed platform.toml.tmpl
var source string

var file = template.Must(template.New("platform").Funcs(template.FuncMap{"quote": quote}).Parse(source))

// TOML returns the file's text.
func (p draft) TOML() ([]byte, error) {
	var text bytes.Buffer
	err := file.Execute(&text, p)
	return text.Bytes(), err
}

// FactLines are the lines of the [facts] table.
func (p draft) FactLines() []string {
	var lines []string
	for _, definition := range facts.Definitions() {
		var values []string
		for _, value := range p.Facts[definition.Name] {
			if definition.Kind == facts.Text {
				value = quote(value)
			}
			values = append(values, value)
		}
		if len(values) == 0 || slices.Contains([]string{"arch", "word_bits", "byte_order"}, definition.Name) { // the compiler decides these
			continue
		}
		value := values[0]
		if len(values) > 1 {
			value = "[" + strings.Join(values, ", ") + "]"
		}
		lines = append(lines, quote(definition.Name)+" = "+value)
	}
	return lines
}

// quote makes a TOML string. Among printable characters, Go's escapes are TOML's.
func quote(text string) string {
	return strconv.Quote(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
}
