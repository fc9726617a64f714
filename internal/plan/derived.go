package plan

import (
	"slices"

	"github.com/mpiport/mpiport/internal/result"
)

// A plan is never changed. What only a machine can say of it gives a new one.

// Inspection is what the build machine has under the names in a plan.
type Inspection struct {
	Identities, Faults []string
	Libraries          []result.Library
	LibraryDirs        map[string]string
	// Built are the plan's own, inspected.
	Built []*Plan
}

// Inspected is the plan with this machine's compilers and libraries, which enter its install's name.
func (p *Plan) Inspected(found Inspection) *Plan {
	next := *p
	next.Identities, next.Faults, next.Libraries = found.Identities, found.Faults, found.Libraries
	next.LibraryDirs, next.Built = found.LibraryDirs, found.Built
	return &next
}

// In is the plan with the directory of installs that its libraries go to.
func (p *Plan) In(installs string) *Plan {
	next := *p
	next.Installs = installs
	return &next
}

// WithInclude is the plan with a directory of headers for the C compiler.
func (p *Plan) WithInclude(dir string) *Plan {
	next := *p
	next.Toolchain.Include = dir
	return &next
}

// WithNote is the plan with something to be said of an option's value, before the build and in its record.
func (p *Plan) WithNote(option, note string) *Plan {
	next := *p
	next.Notices, next.Choices = append(slices.Clone(p.Notices), note), slices.Clone(p.Choices)
	for i, choice := range next.Choices {
		if choice.Kind == result.ChoiceOption && slices.Contains(choice.Values, option+"="+p.Options[option]) {
			next.Choices[i].Why += " " + note + "."
		}
	}
	return &next
}

// WithMeasured is the plan with the configure arguments that its Measures gave on a node.
func (p *Plan) WithMeasured(values []string, node string) *Plan {
	next := *p
	next.Measured = values
	next.Choices = append(slices.Clone(p.Choices), result.Choice{
		Kind: result.ChoiceMeasure, Values: values, Why: "Measured on " + node + ".", From: p.Measures[0].Pos.String(), Because: []string{},
	})
	return &next
}
