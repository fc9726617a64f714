// Package facts holds what the probes measured on a node.
package facts

import (
	"slices"
	"strconv"
)

// Flat is facts by dotted name, such as "cma.access". A fact that is not
// known has no entry. Most facts have one value; "cpu.features" has many.
type Flat map[string][]string

// Kind is the type of a fact's values.
type Kind int

// The kinds of fact.
const (
	Text Kind = iota
	Bool
	Number
)

// Definition describes a fact that conditions may test and platforms may declare.
type Definition struct {
	Name string
	Kind Kind
	// Values lists all that the fact can be, where that is a closed set.
	Values []string
}

// Definitions lists the facts that conditions may test and platforms may declare.
func Definitions() []Definition {
	return []Definition{
		{Name: "arch", Kind: Text},
		{Name: "word_bits", Kind: Number},
		{Name: "byte_order", Kind: Text, Values: []string{"little", "big"}},
		{Name: "libc", Kind: Text, Values: []string{"glibc", "musl", "uclibc", "android"}}, // a platform's, from its triple; no probe gives it
		{Name: "page_size", Kind: Number},
		{Name: "cpu.features", Kind: Text},
		{Name: "counter.usable", Kind: Bool},
		{Name: "cma.access", Kind: Text, Values: []string{"open", "opt-in", "denied", "absent"}},
		{Name: "verbs.usable", Kind: Bool},
		{Name: "verbs.network", Kind: Text, Values: slices.Clone(networks)},
		{Name: "verbs.qp_types", Kind: Text, Values: []string{string(RC), string(UC), string(UD), string(DC), string(SRD)}},
		{Name: "slurm.mpi", Kind: Text},
	}
}

// Flat lists those of the facts in Definitions that are known.
func (f Facts) Flat() Flat {
	flat := Flat{}
	flat.setText("arch", f.Arch)
	flat.setNumber("word_bits", f.WordBits)
	flat.setText("byte_order", f.ByteOrder)
	flat.setNumber("page_size", f.PageSize)
	if f.CPU != nil && f.CPU.Features != nil {
		flat["cpu.features"] = slices.Clone(f.CPU.Features)
	}
	if f.Counter != nil {
		flat.setBool("counter.usable", f.Counter.Usable)
	}
	if f.CMA != nil {
		flat.setText("cma.access", string(f.CMA.Access))
	}
	if f.Verbs != nil {
		f.Verbs.addTo(flat)
	}
	if f.Slurm != nil && f.Slurm.MPI != nil {
		flat["slurm.mpi"] = slices.Clone(f.Slurm.MPI)
	}
	return flat
}

func (f Flat) setText(name, value string) {
	if value != "" {
		f[name] = []string{value}
	}
}

func (f Flat) setNumber(name string, value int) {
	if value != 0 {
		f.setText(name, strconv.Itoa(value))
	}
}

func (f Flat) setBool(name string, value *bool) {
	if value != nil {
		f.setText(name, strconv.FormatBool(*value))
	}
}
