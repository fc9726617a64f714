package doctor

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
)

// Report is what Check found.
type Report struct {
	// Manager is this machine's package manager: apt, dnf, zypper, or empty.
	Manager string   `json:"manager"`
	Needs   []Result `json:"needs"`
}

// Result is the state of one need.
type Result struct {
	Name     string `json:"name"`
	Why      string `json:"why"`
	Optional bool   `json:"optional"`
	OK       bool   `json:"ok"`
	// Missing lists the parts of the need that were not found.
	Missing  []string `json:"missing"`
	Packages Packages `json:"packages"`

	// These let Install look again.
	need Need
	cc   string
	env  process.Env
}

// Packages names what brings a need, for each package manager.
type Packages struct {
	Apt    []string `json:"apt"`
	Dnf    []string `json:"dnf"`
	Zypper []string `json:"zypper"`
	// Conda's go into the home.
	Conda []string `json:"conda"`
}

// OK reports whether all is there that is not optional.
func (r Report) OK() bool {
	return !slices.ContainsFunc(r.Needs, func(n Result) bool { return !n.OK && !n.Optional })
}

// Required is the report without its optional needs.
func (r Report) Required() Report {
	return Report{r.Manager, slices.DeleteFunc(slices.Clone(r.Needs), func(n Result) bool { return n.Optional })}
}

// FitsHome reports whether something that is missing can be installed without root.
func (r Report) FitsHome() bool { return slices.ContainsFunc(r.missing(), Result.fitsHome) }

// Merge adds the needs of another report, such as another compiler's.
func (r *Report) Merge(other Report) {
	r.Manager = cmp.Or(r.Manager, other.Manager)
	if r.Needs == nil {
		r.Needs = []Result{}
	}
	for _, result := range other.Needs {
		r.add(result)
	}
}

// add folds a need that several platforms share.
func (r *Report) add(result Result) {
	for i, known := range r.Needs {
		if known.Name == result.Name && slices.Equal(known.Missing, result.Missing) && reflect.DeepEqual(known.Packages, result.Packages) {
			r.Needs[i].Optional = known.Optional && result.Optional
			return
		}
	}
	r.Needs = append(r.Needs, result)
}

func (r Report) missing() []Result {
	return slices.DeleteFunc(slices.Clone(r.Needs), func(n Result) bool { return n.OK })
}

// label names what is lacking, and what for.
func (n Result) label() string {
	label := n.Name
	if !n.OK {
		label = strings.Join(n.Missing, ", ")
	}
	if n.Why != "" {
		label += " (" + strings.TrimSuffix(strings.TrimSpace(n.Why), ".") + ")"
	}
	return label
}

// WriteText prints each need, the missing packages for every manager, and the
// command that installs them here.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, n := range r.Needs {
		switch {
		case n.OK:
			fmt.Fprintf(&text, "ok        %s\n", n.Name)
		case n.Optional:
			fmt.Fprintf(&text, "optional  %s\n", n.label())
		default:
			fmt.Fprintf(&text, "missing   %s\n", n.label())
		}
	}
	if missing := r.missing(); len(missing) == 0 {
		text.WriteString("\nNothing is missing.\n")
	} else {
		r.writeAdvice(&text, missing)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r Report) writeAdvice(text *strings.Builder, missing []Result) {
	text.WriteString("\nPackages for what is missing:\n")
	for _, m := range managers {
		fmt.Fprintf(text, "  %-7s %s\n", m.name+":", cmp.Or(shellWords(m.packagesFor(missing)), "none known"))
	}
	var inHome []string
	for _, n := range missing {
		if n.fitsHome() {
			inHome = append(inHome, n.Missing[0])
		}
	}
	if inHome != nil {
		fmt.Fprintf(text, "\nWithout root, --install puts these into MPIPORT_HOME: %s\n", strings.Join(inHome, ", "))
	}
	m, known := managerNamed(r.Manager)
	if !known {
		text.WriteString("\nThis machine has none of these package managers. Install the same things with its own.\n")
		return
	}
	if packages := m.packagesFor(missing); len(packages) > 0 {
		sudo := "sudo "
		if os.Geteuid() == 0 {
			sudo = ""
		}
		fmt.Fprintf(text, "\nRun this command again with --install, or run:\n  %s%s %s\n", sudo, m.byHand, shellWords(packages))
	}
	for _, n := range missing {
		if len(m.packages(n.Packages)) == 0 && !n.fitsHome() {
			fmt.Fprintf(text, "\n%s\n", m.noPackage(n))
		}
	}
}

var plainWord = regexp.MustCompile(`^[\w+.:=/-]+$`)

// shellWords makes a line that is safe to paste.
func shellWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
