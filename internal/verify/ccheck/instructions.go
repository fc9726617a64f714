package ccheck

import (
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
)

// Order is the pairs of an earlier and a later access that a barrier keeps in order.
type Order = architecture.Order

// The pairs, and the usual sets of them.
const (
	LoadLoad   = architecture.LoadLoad
	LoadStore  = architecture.LoadStore
	StoreStore = architecture.StoreStore
	StoreLoad  = architecture.StoreLoad
	Acquire    = architecture.Acquire
	Release    = architecture.Release
	Full       = architecture.Full
)

// Instructions is a target's table. The first entry that matches counts.
type Instructions []architecture.Instruction

// Effect is what a piece of assembly does.
type Effect struct {
	Orders Order
	// Known says that the table has one of its instructions, and Atomic that one is an atomic access.
	Known, Atomic bool
	// Code is the last known instruction, and Instead what should replace it.
	Code, Instead string
}

var (
	label             = regexp.MustCompile(`^[\w.%=]+: ?`)
	conditionalBranch = regexp.MustCompile(`^b(ne|eq|c)\b`)
)

// Read looks up each instruction of an asm statement's template.
func (table Instructions) Read(template string) (e Effect) {
	branched := false
	for _, line := range strings.FieldsFunc(strings.ToLower(template), func(r rune) bool { return r == '\n' || r == ';' }) {
		code := label.ReplaceAllString(strings.ReplaceAll(strings.Join(strings.Fields(line), " "), ", ", ","), "")
		branched = branched || conditionalBranch.MatchString(code)
		for _, i := range table {
			if i.Code.MatchString(code) {
				e.Orders, e.Known, e.Atomic, e.Code, e.Instead = e.Orders|i.Orders, true, e.Atomic || i.Atomic, code, i.Instead
				if branched {
					e.Orders |= i.AfterBranch
				}
				break
			}
		}
	}
	return e
}
