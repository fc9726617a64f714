package barriers

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	// primitive matches the functions that access memory for their callers, where no reader would look for a fault.
	primitive = regexp.MustCompile(`^_*(mem(cpy|move|set|cmp)|str[a-z]+$|str[a-z]+_|aarch64_|sync_)|_atomic_`)
	cLibrary  = regexp.MustCompile(`^lib(c|pthread|atomic)[.-]`)
)

// Place is where an access is made, as a reader of the source sees it: for one in memcpy or an atomic function, that is the call.
type Place struct {
	Frame
	// Within lists the functions that Function is inlined into, and Through names the primitive that it called, if any.
	Within  []string
	Through string
	// Module is the file of the program or library, and Address is in that.
	Module  string
	Address uint64
}

// Name is the function's, or else the module's with the address.
func (p Place) Name() string {
	return cmp.Or(p.Function, fmt.Sprintf("%s+%#x", filepath.Base(cmp.Or(p.Module, "unknown")), p.Address))
}

// Source is the name with the file and line, where those are known. Copies of an inlined function have the same.
func (p Place) Source() string {
	if p.Line == 0 {
		return p.Name()
	}
	return fmt.Sprintf("%s (%s:%d)", p.Name(), filepath.Base(p.File), p.Line)
}

func (p Place) String() string {
	text := p.Source()
	if p.Line == 0 && p.Function != "" {
		text += fmt.Sprintf(" (%s+%#x)", filepath.Base(p.Module), p.Address)
	}
	if p.Through != "" {
		text += ", in " + p.Through
	}
	return text
}

// locator finds the places of a trace's sites.
type locator struct {
	trace   *Trace
	modules map[int]*module
	places  map[address]Place
}

func newLocator(t *Trace) *locator { return &locator{t, map[int]*module{}, map[address]Place{}} }

func (l *locator) close() {
	for _, m := range l.modules {
		m.close()
	}
}

func (l *locator) module(id int) *module {
	if l.modules[id] == nil {
		l.modules[id] = openModule(l.trace.modules[id])
	}
	return l.modules[id]
}

// primitiveAt names the primitive that a site is in, if it is in one that was called.
func (l *locator) primitiveAt(s site) string {
	m, file := l.module(s.At.Module), filepath.Base(l.trace.modules[s.At.Module])
	switch function := m.function(m.virtual(s.At.Offset)); {
	case s.Caller.Module == 0:
		return ""
	case primitive.MatchString(function) || cLibrary.MatchString(file):
		return cmp.Or(function, file)
	case function == "" && s.Atomic:
		// A stripped library does not say whether this is one of libgcc's functions.
		return fmt.Sprintf("%s+%#x", file, m.virtual(s.At.Offset))
	}
	return ""
}

// identity is the same for the sites that are one access in the source, as far as that shows without debugging information.
func (l *locator) identity(id int) site {
	switch s := l.trace.sites[id]; {
	case l.primitiveAt(s) == "":
		return site{At: s.At}
	case s.Atomic:
		return site{At: s.At, Caller: s.Caller}
	default:
		return site{Caller: s.Caller}
	}
}

func (l *locator) place(id int) Place {
	s := l.trace.sites[id]
	called := l.primitiveAt(s)
	if called == "" {
		return l.placeAt(s.At)
	}
	p := l.placeAt(s.Caller)
	p.Through = cmp.Or(p.Through, called)
	return p
}

func (l *locator) placeAt(at address) Place {
	if p, known := l.places[at]; known {
		return p
	}
	m := l.module(at.Module)
	p := Place{Module: l.trace.modules[at.Module], Address: m.virtual(at.Offset)}
	frames := m.frames(p.Address)
	own := max(slices.IndexFunc(frames, func(f Frame) bool { return !primitive.MatchString(f.Function) }), 0)
	if p.Frame = frames[own]; own > 0 {
		p.Through = frames[own-1].Function
	}
	for _, outer := range frames[own+1:] {
		p.Within = append(p.Within, outer.Function)
	}
	l.places[at] = p
	return p
}

// Barrier is an instruction that orders memory: a fence, or an access that acquires or releases.
type Barrier struct {
	// Place is that of the instruction, or of the call of the atomic function that it is in.
	Place
	// File holds the instruction at Offset.
	File   string
	Offset uint64
	// Shared says that it is in a function of its own, which other places call too.
	Shared bool
}

// Barriers lists those that the job executed. One in a function is listed for each call.
func (t *Trace) Barriers() (executed []Barrier) {
	l := newLocator(t)
	defer l.close()
	for _, id := range slices.Sorted(maps.Keys(t.sites)) {
		if s := t.sites[id]; s.Barrier {
			executed = append(executed, Barrier{l.place(id), t.modules[s.At.Module], s.At.Offset, l.primitiveAt(s) != ""})
		}
	}
	return executed
}
