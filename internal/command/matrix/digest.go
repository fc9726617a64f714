package matrix

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/condition"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Digest sums all in the data that decides how a cell is built and tested, natively and across.
// Comments, reasons and the rules for other cells do not count.
func (m Matrix) Digest(c Cell) (string, error) {
	// Two more hosts make sure of a cross build, and cover the rules for the usual build hosts.
	hosts := []string{c.Platform.Arch, c.Platform.CI.Arch, "x86_64", "aarch64"}
	sum := sha256.New()
	for _, arch := range hosts {
		p, err := m.Plan(c, plan.AnyHost(arch))
		if err != nil {
			return "", err
		}
		describer{sum, c.Version}.plan(p)
	}
	describeFiles(sum, c.Recipe)
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), nil
}

// Affected keeps the cells that earlier data lacks, or plans or judges in another way.
func (m Matrix) Affected(cells []Cell, earlier Matrix) []Cell {
	// The log rules are in no plan, and yet can fail any cell's tests.
	if !slices.Equal(m.Catalog.RuleDigests(), earlier.Catalog.RuleDigests()) {
		return cells
	}
	digests := map[string]string{}
	for _, c := range cells {
		if old, was := earlier.counterpart(c, m); was {
			digests[c.Name()], _ = earlier.Digest(old) // what could not be planned has changed
		}
	}
	return slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool {
		digest, err := m.Digest(c)
		return err == nil && digest == digests[c.Name()]
	})
}

// counterpart finds a cell of the later matrix in this one. A cell that has only now joined the usual ones has none.
func (m Matrix) counterpart(c Cell, later Matrix) (Cell, bool) {
	p, platformErr := m.Catalog.Platform(c.Platform.Name, "")
	r, recipeErr := m.Catalog.Recipe(c.Recipe.Name)
	if platformErr != nil || recipeErr != nil {
		return Cell{}, false
	}
	same := func(other Cell) bool { return other.Name() == c.Name() }
	isNew := slices.ContainsFunc(later.usual(c.Platform), same) && !slices.ContainsFunc(m.usual(p), same)
	return Cell{p, r, c.Version}, !isNew
}

// describer writes values out, less their prose, their places and the rules for other versions.
type describer struct {
	io.Writer
	version version.Version
}

// plan blanks what the plan has resolved, or what only other commands read. So a new key counts until it is named here.
func (d describer) plan(p *plan.Plan) {
	if p.Unsupported != nil {
		fmt.Fprintln(d, "unsupported")
		return
	}
	r, machine, resolved := *p.Recipe, *p.Platform, *p
	r.Title, r.Aliases, r.Default, r.URL, r.Releases, r.Options = "", nil, version.Version{}, "", nil, maps.Clone(r.Options)
	maps.DeleteFunc(r.Options, func(name string, _ recipe.Option) bool { _, on := p.Options[name]; return !on })
	r.Choices, r.Checks, r.Git, r.Upstream, r.Scaling, r.Mixing = recipe.Choices{}, recipe.Checks{}, recipe.Git{}, recipe.Upstream{}, recipe.Scaling{}, recipe.Mixing{}
	r.Prepares, r.Skips, r.Needs, r.Unused, r.Measures = nil, nil, nil, nil, nil
	machine.Identity, machine.Facts, machine.Architecture = platform.Identity{}, condition.Facts{}, architecture.Architecture{}
	machine.CFlags, machine.Needs, machine.DefaultStacks, machine.Stacks = nil, nil, nil, nil
	resolved.Recipe, resolved.Platform = &r, &machine
	resolved.Release.Proven, resolved.Patches, resolved.Unused, resolved.Notices, resolved.KnownBugs = nil, nil, nil, nil, nil
	resolved.Built = nil
	d.value(reflect.ValueOf(resolved))
	for _, library := range p.Built {
		describer{d.Writer, library.Release.Version}.plan(library)
	}
	fmt.Fprintln(d, p.Platform.ELF())
	// These may hold only once a node has been measured.
	for _, known := range slices.Concat(p.Recipe.KnownFailures, p.Platform.Stacks[r.Name].KnownFailures) {
		if known.When.TestsFacts() {
			d.value(reflect.ValueOf([]recipe.KnownFailure{known}))
		}
	}
	for _, patch := range p.Patches {
		fmt.Fprintf(d, "%q\n", patch.Diff)
	}
}

func (d describer) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			d.value(v.Elem())
		}
	case reflect.Struct:
		d.structure(v)
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			if d.applies(v.Index(i)) {
				d.value(v.Index(i))
				fmt.Fprint(d, ",")
			}
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			fmt.Fprintf(d, "%q=", key)
			d.value(v.MapIndex(key))
		}
	default:
		fmt.Fprintf(d, "%#v", v)
	}
}

func (d describer) structure(v reflect.Value) {
	if v.Type() == reflect.TypeFor[tomlfile.Pos]() {
		return
	}
	if v.CanInterface() {
		switch whole := v.Interface().(type) {
		case condition.When:
			v = reflect.ValueOf(whole.ForAnyVersion())
		case recipe.Pattern, recipe.Instruction:
			if !v.IsZero() {
				fmt.Fprintf(d, "%q", whole)
			}
			return
		case result.Choice:
			fmt.Fprintf(d, "%s%q", whole.Kind, whole.Values)
			return
		}
	}
	for field, value := range v.Fields() {
		resolved := field.Name == "When" && v.Type() == reflect.TypeFor[recipe.Need]()                    // a plan has only the needs that hold
		unused := (field.Name == "KnownBugs" || field.Tag.Get("digest") == "omitempty") && value.IsZero() // so that data without a newer key keeps its digest
		if field.Name != "Why" && field.Name != "Folders" && !resolved && !unused {
			fmt.Fprintf(d, "%s{", field.Name)
			d.value(value)
			fmt.Fprint(d, "}")
		}
	}
}

func (d describer) applies(entry reflect.Value) bool {
	if entry.Kind() != reflect.Struct || !entry.CanInterface() || !entry.FieldByName("When").IsValid() {
		return true
	}
	when, isCondition := entry.FieldByName("When").Interface().(condition.When)
	return !isCondition || when.AllowsVersion(d.version)
}

// describeFiles adds the programs that lie beside a recipe.
func describeFiles(w io.Writer, r *recipe.Recipe) {
	for _, directory := range r.Folders {
		// Most layers have no such directory.
		_ = fs.WalkDir(directory, ".", func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.EqualFold(path.Ext(file), ".toml") || strings.HasPrefix(entry.Name(), ".") {
				return err
			}
			content, err := fs.ReadFile(directory, file)
			fmt.Fprintf(w, "%s %x\n", file, sha256.Sum256(content))
			return err
		})
	}
}
