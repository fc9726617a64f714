package recipe

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Borrowing takes run-time tables from the recipe of a stack that this one derives from.
type Borrowing struct {
	From string `toml:"from"`
	// Tables names what to take.
	Tables []string     `toml:"tables"`
	Pos    tomlfile.Pos `toml:"-"`
}

// Link checks what a recipe says of others, and puts borrowed tables before its own.
// All the recipes must have been decoded, and this one not yet finished.
func (r *Recipe) Link(recipes map[string]*Recipe) error {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(recipes)), func(name string) bool { return name == r.Name })
	for _, name := range r.Identify.Refines {
		if err := checkChoice(r.Identify.Pos.Key("refines"), "stack", name, others...); err != nil {
			return err
		}
	}
	b := r.Borrow
	if b == nil {
		return nil
	}
	if err := checkChoice(b.Pos.Key("from"), "stack", b.From, others...); err != nil {
		return err
	}
	from := recipes[b.From]
	if from.Borrow != nil {
		return b.Pos.Key("from").Errorf("%s is a borrower itself; borrow from the recipe that holds the tables", b.From)
	}
	if len(b.Tables) == 0 {
		return b.Pos.Errorf(`this table borrows nothing; add tables = ["launcher", "launch"]`)
	}
	take := map[string]func(){
		"launcher":  func() { r.borrowLaunchers(from.Runtime) },
		"wrapper":   func() { r.Wrapper = r.Wrapper.over(from.Wrapper) },
		"relocate":  func() { r.Relocate = slices.Concat(from.Relocate, r.Relocate) },
		"launch":    func() { r.Launch = slices.Concat(from.Launch, r.Launch) },
		"run":       func() { r.Run = slices.Concat(from.Run, r.Run) },
		"transport": func() { r.Transports = slices.Concat(from.Transports, r.Transports) },
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(b.Tables))) {
		if err := checkChoice(b.Pos.Key("tables"), "table", table, slices.Sorted(maps.Keys(take))...); err != nil {
			return err
		}
		take[table]()
	}
	return nil
}

// borrowLaunchers leaves each launcher that the recipe describes itself as it is.
func (r *Runtime) borrowLaunchers(from Runtime) {
	if !r.Launcher.hasArguments() {
		r.Launcher = from.Launcher
	}
	launchers := map[string]Launcher{}
	maps.Copy(launchers, from.Launchers)
	maps.Copy(launchers, r.Launchers)
	r.Launchers = launchers
}

func (w Wrapper) over(from Wrapper) Wrapper {
	return Wrapper{cmp.Or(w.CompilerVariable, from.CompilerVariable), cmp.Or(w.FortranVariable, from.FortranVariable)}
}
