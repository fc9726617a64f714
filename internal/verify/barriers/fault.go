package barriers

import (
	"cmp"
	"slices"
)

// Access is a load or a store.
type Access struct {
	Place
	IsStore bool
}

func (a Access) kind() string {
	if a.IsStore {
		return "store"
	}
	return "load"
}

// Fault is a pair of accesses to the payload that a flag fails to order. One thread makes First and stores the flag.
// Another loads the flag and makes Second.
type Fault struct {
	First, Second       Access
	FlagStore, FlagLoad Place
	// NoRelease says that nothing orders First before the flag's store, and NoAcquire that nothing orders its load before Second.
	NoRelease, NoAcquire bool
	// Relayed says that the flag is stored by a third thread, which has learnt of First from another flag.
	Relayed bool
	// WrongKind is a barrier that stands where one is missing, and orders other accesses.
	WrongKind *Place
	Times     uint64
}

// Faults lists the trace's reports, but for those about a flag that is polled.
func (t *Trace) Faults() []Fault {
	l := newLocator(t)
	defer l.close()
	polled := map[site]bool{}
	for _, id := range t.polled {
		polled[l.identity(id)] = true
	}
	var faults []Fault
	for _, r := range t.reports {
		racing := r.Second
		if !r.FirstIsStore {
			racing = r.First
		}
		if polled[l.identity(racing)] {
			continue
		}
		f := Fault{
			First: Access{l.place(r.First), r.FirstIsStore}, Second: Access{l.place(r.Second), r.SecondIsStore},
			FlagStore: l.place(r.FlagStore), FlagLoad: l.place(r.FlagLoad),
			NoRelease: !r.Released, NoAcquire: !r.Acquired, Relayed: r.Relayed, Times: max(t.times[r.ID], 1),
		}
		if r.WrongKind != 0 {
			f.WrongKind = new(l.place(r.WrongKind))
		}
		faults = append(faults, f)
	}
	return faults
}

// repair is where the missing barriers go. Faults that have the same are one.
func (f Fault) repair() (places [2]string) {
	if f.NoRelease {
		places[0] = f.FlagStore.Source()
	}
	if f.NoAcquire {
		places[1] = f.FlagLoad.Source()
	}
	return places
}

// Group gathers the faults that one repair cures. The commonest come first, within a group too.
func Group(faults []Fault) [][]Fault {
	var groups [][]Fault
	index := map[[2]string]int{}
	for _, f := range slices.SortedStableFunc(slices.Values(faults), func(a, b Fault) int { return cmp.Compare(b.Times, a.Times) }) {
		i, known := index[f.repair()]
		if !known {
			i, index[f.repair()], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], f)
	}
	return groups
}
