package architecture

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mpiport/mpiport"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Dir is the subdirectory of the shipped data, and of a site's, that holds the table's files.
const Dir = "architectures"

// Table is all the files under Dir, laid over one another.
type Table struct {
	// All is sorted by name.
	All []Architecture
	// OtherSystems and OtherArchitectures are the words by which source code names what has no row.
	OtherSystems, OtherArchitectures []string
}

// Shipped is the table without any site's files.
var Shipped = sync.OnceValue(func() *Table {
	name := path.Join(Dir, "linux.toml")
	doc := must(tomlfile.Parse(name, bytes.NewReader(must(mpiport.Data.ReadFile(name)))))
	return must(Load([]*tomlfile.Document{doc}))
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Load validates the files. A later one adds rows, and changes the keys that it gives of earlier ones.
func Load(docs []*tomlfile.Document) (*Table, error) {
	var file struct {
		OtherSystems       []string                `toml:"other_systems"`
		OtherArchitectures []string                `toml:"other_architectures"`
		Rows               map[string]Architecture `toml:"architecture"`
	}
	t := &Table{}
	for _, doc := range docs {
		file.OtherSystems, file.OtherArchitectures = nil, nil
		if err := doc.Decode(&file); err != nil {
			return nil, err
		}
		t.OtherSystems, t.OtherArchitectures = append(t.OtherSystems, file.OtherSystems...), append(t.OtherArchitectures, file.OtherArchitectures...)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Rows)) {
		a := file.Rows[name]
		a.Name = name
		if err := a.validate(); err != nil {
			return nil, err
		}
		t.All = append(t.All, a)
	}
	return t, nil
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	goSetting = regexp.MustCompile(`^(GO(386|AMD64|ARM|ARM64|MIPS|MIPS64|PPC64|RISCV64)=[\w.,]+)?$`)
)

// CheckWord refuses a key's value that cannot be part of a program's name.
func CheckWord(table tomlfile.Pos, key, value string) error {
	if !plainWord.MatchString(value) {
		return table.Key(key).Errorf("%s %q must be one word of letters, digits, _ . and -", key, value)
	}
	return nil
}

func (a Architecture) validate() error {
	if a.Triple == "" || a.ELFMachine == "" || a.WordBits == 0 || a.ByteOrder == "" {
		return a.Pos.Errorf("architecture %s needs triple, elf_machine, word_bits and byte_order; gcc -dumpmachine and readelf -h give them", a.Name)
	}
	for _, key := range [][2]string{{"the name", a.Name}, {"triple", a.Triple}, {"debian", a.Debian}, {"qemu", a.QEMU}, {"go", a.GOARCH}} {
		if err := CheckWord(a.Pos, key[0], key[1]); err != nil && (key[1] != "" || a.Name == "") {
			return err
		}
	}
	for _, key := range [][2]string{{"loader", a.Loader}, {"musl_loader", a.MuslLoader}} {
		if key[1] != "" && !path.IsAbs(key[1]) {
			return a.Pos.Key(key[0]).Errorf("%s %q must be an absolute path, as readelf -l prints it", key[0], key[1])
		}
	}
	switch {
	case a.WordBits != 32 && a.WordBits != 64:
		return a.Pos.Key("word_bits").Errorf("word_bits must be 32 or 64, not %d", a.WordBits)
	case a.ByteOrder != "little" && a.ByteOrder != "big":
		return a.Pos.Key("byte_order").Errorf("%s", usage.Unknown("byte_order", a.ByteOrder, []string{"little", "big"}))
	case !goSetting.MatchString(a.GoBaseline):
		return a.Pos.Key("go_baseline").Errorf("go_baseline %q must set one of Go's variables for a CPU, as GOARM=7 does", a.GoBaseline)
	case a.ABI.Flags&^a.ABI.Mask != 0:
		return a.Pos.Key("abi").Errorf("abi has flags outside its mask, which no file could match; widen the mask")
	}
	if err := CheckMachine(a.Pos, a.ELFMachine); err != nil {
		return err
	}
	return a.Audit.validate()
}

// Find looks one up by its name, or else by an alias.
func (t *Table) Find(name string) (Architecture, bool) {
	return t.first(func(a Architecture) bool { return a.Name == name }, func(a Architecture) bool { return a.IsCalled(name) })
}

// first finds a row that passes the first test, or else the second, and so on.
func (t *Table) first(tests ...func(Architecture) bool) (Architecture, bool) {
	for _, test := range tests {
		if i := slices.IndexFunc(t.All, test); i >= 0 {
			return t.All[i], true
		}
	}
	return Architecture{}, false
}

// ForTriple looks one up by a triple of any vendor and C library.
func (t *Table) ForTriple(triple string) (Architecture, bool) {
	wanted := ParseTriple(triple)
	return t.first(
		func(a Architecture) bool { return a.Name == wanted.CPU && a.Fits(triple) },
		func(a Architecture) bool { return a.Fits(triple) },
	)
}

// Fits reports whether a triple is one of this architecture's.
func (a Architecture) Fits(triple string) bool {
	own, other := ParseTriple(a.Triple), ParseTriple(triple)
	if own.CPU == other.CPU {
		return own.ABI == other.ABI || other.ABI == "" && a.IsCalled(other.CPU)
	}
	// Then the first word says it all: Fedora's armv7hl-redhat-linux-gnueabi is hard-float.
	return a.IsCalled(other.CPU) && strings.HasPrefix(own.ABI, other.ABI)
}

// NameOfMachine turns what uname -m prints into a row's name. That is mips64 in either byte order, which may be "" if unknown.
func (t *Table) NameOfMachine(uname, byteOrder string) string {
	inOrder := func(a Architecture) bool { return byteOrder == "" || a.ByteOrder == byteOrder }
	a, found := t.first(
		func(a Architecture) bool { return inOrder(a) && a.Name == uname },
		func(a Architecture) bool { return inOrder(a) && (a.IsCalled(uname) || slices.Contains(a.Uname, uname)) },
	)
	if !found {
		return uname
	}
	return a.Name
}

// Names lists every row's.
func (t *Table) Names() (names []string) {
	for _, a := range t.All {
		names = append(names, a.Name)
	}
	return names
}

// Probed lists the names of those that have an mpiprobe.
func (t *Table) Probed() (names []string) {
	for _, a := range t.All {
		if a.GOARCH != "" {
			names = append(names, a.Name)
		}
	}
	return names
}
