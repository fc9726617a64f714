package platform

import (
	"bytes"
	"debug/elf"
	_ "embed"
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
	// Facts hold on all the probed nodes, of which Node is the first.
	Facts facts.Flat
	Node  facts.Node
}

//go:embed platform.toml.tmpl
var source string

var file = template.Must(template.New("platform").Funcs(template.FuncMap{"quote": quote}).Parse(source))

// TOML returns the file's text.
func (p draft) TOML() ([]byte, error) {
	var text bytes.Buffer
	err := file.Execute(&text, p)
	return text.Bytes(), err
}

// Arch is the node's architecture.
func (p draft) Arch() string { return p.Facts["arch"][0] }

// ELFMachine is the longest ELF machine name that the architecture begins with, as EM_RISCV for riscv64.
func (p draft) ELFMachine() string {
	best := elf.EM_NONE.String()
	for machine, longest := elf.EM_M32, 0; machine <= elf.EM_LOONGARCH; machine++ {
		if name := machine.String(); strings.HasPrefix("EM_"+strings.ToUpper(p.Arch()), name) && len(name) > longest {
			best, longest = name, len(name)
		}
	}
	return best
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
		if len(values) == 0 || definition.Name == "arch" {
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
