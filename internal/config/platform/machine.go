package platform

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// finishMachine fills in what the table knows and the files leave out, and validates the result.
func (p *Platform) finishMachine(table *architecture.Table) error {
	if a, found := p.findArchitecture(table); found {
		p.adopt(a, table)
	}
	for _, key := range [][2]string{{"arch", p.Arch}, {"triple", p.Triple}, {"elf_machine", p.ELFMachine}} {
		if key[1] == "" {
			return p.Pos.Errorf("platform %s has no %s; set it, extend a platform that does, or describe its architecture under %s/", p.Name, key[0], architecture.Dir)
		}
		if err := architecture.CheckWord(p.Pos, key[0], key[1]); err != nil {
			return err
		}
	}
	if strings.Contains(p.QEMU, "/") {
		return p.Pos.Key("qemu").Errorf("qemu is QEMU's name for the architecture; give a program's path as emulator or system_emulator under [toolchain]")
	}
	// A parent's other compilers are no use to a platform with another C library.
	p.OtherTriples = slices.DeleteFunc(p.OtherTriples, func(triple string) bool { return architecture.ParseTriple(triple).Libc != p.Libc() })
	libc := strings.Replace(p.Libc(), architecture.Glibc, "glibc", 1)
	if declared := p.Facts.Values["libc"]; declared != nil && !slices.Equal(declared, []string{libc}) {
		return p.Facts.Places["libc"].Errorf("libc follows the triple, and %s has %s; change the triple, and remove this line", p.Triple, libc)
	}
	p.declare("libc", p.Pos.Key("triple"), libc)
	return architecture.CheckMachine(p.Pos, p.ELFMachine)
}

// findArchitecture believes the triple before arch, which as uname -m spells it may stand for several.
// A row that contradicts the platform's own keys is not its.
func (p *Platform) findArchitecture(table *architecture.Table) (architecture.Architecture, bool) {
	named, hasName := table.Find(p.Arch)
	agrees := func(a architecture.Architecture) bool {
		declared := p.ELF()
		declared.Machine = cmp.Or(declared.Machine, a.ELFMachine)
		return declared.Accepts(a.ELF())
	}
	if hasName && named.Fits(p.Triple) && agrees(named) {
		return named, true
	}
	if a, found := table.ForTriple(p.Triple); found && agrees(a) && (p.Arch == "" || hasName || slices.Contains(a.Uname, p.Arch)) {
		return a, true
	}
	return named, hasName && agrees(named) && architecture.ParseTriple(p.Triple).ABI == ""
}

func (p *Platform) adopt(a architecture.Architecture, table *architecture.Table) {
	if p.Arch != "" && p.Arch != a.Name {
		p.declare("arch", p.Pos.Key("arch"), a.Name, p.Arch) // conditions may use either
		if machine := table.NameOfMachine(p.Arch, a.ByteOrder); machine != a.Name {
			p.RunsOn = append(p.RunsOn, machine)
		}
	}
	if probed := a.ProbeName(); probed != a.Name {
		p.RunsOn = append(p.RunsOn, probed)
	}
	p.Architecture, p.Arch = a, a.Name
	p.Triple, p.ELFMachine, p.QEMU = cmp.Or(p.Triple, a.Triple), cmp.Or(p.ELFMachine, a.ELFMachine), cmp.Or(p.QEMU, a.QEMU)
	// Either C library's loader may have come from a parent that has the other.
	if slices.Contains([]string{"", a.Loader, a.MuslLoader}, p.Loader) {
		p.Loader = a.LoaderOf(p.Libc())
	}
	p.declare("word_bits", a.Pos.Key("word_bits"), strconv.Itoa(a.WordBits))
	p.declare("byte_order", a.Pos.Key("byte_order"), a.ByteOrder)
}

// declare gives the platform a fact, unless its files do.
func (p *Platform) declare(name string, at tomlfile.Pos, values ...string) {
	if p.Facts.Values == nil {
		p.Facts.Values, p.Facts.Places = facts.Flat{}, map[string]tomlfile.Pos{}
	}
	if p.Facts.Values[name] == nil {
		p.Facts.Values[name], p.Facts.Places[name] = values, at
	}
}

// ELF is what the platform's programs must be.
func (p *Platform) ELF() architecture.ELF {
	return architecture.ELF{Machine: p.ELFMachine, Bits: strings.Join(p.Facts.Values["word_bits"], ""), ByteOrder: strings.Join(p.Facts.Values["byte_order"], "")}
}

// Libc is the C library, as the triple spells it.
func (p *Platform) Libc() string { return architecture.ParseTriple(p.Triple).Libc }

// PageSize is the size that the platform declares, or 0 if it declares none or several.
func (p *Platform) PageSize() int {
	size, _ := strconv.Atoi(strings.Join(p.Facts.Values["page_size"], " "))
	return size
}
