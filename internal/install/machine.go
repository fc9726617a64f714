package install

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/config/platform"
)

// Machine is what an ELF file is for. Bits and ByteOrder are empty where a platform leaves them open.
type Machine struct {
	Name, Bits, ByteOrder string
}

// MachineOf is what a platform's programs must be.
func MachineOf(p *platform.Platform) Machine {
	return Machine{p.ELFMachine, strings.Join(p.Facts.Values["word_bits"], ""), strings.Join(p.Facts.Values["byte_order"], "")}
}

// MachineOfFile is what a file is.
func MachineOfFile(f *elf.File) Machine {
	return Machine{
		f.Machine.String(),
		map[elf.Class]string{elf.ELFCLASS32: "32", elf.ELFCLASS64: "64"}[f.Class],
		map[elf.Data]string{elf.ELFDATA2LSB: "little", elf.ELFDATA2MSB: "big"}[f.Data],
	}
}

// Accepts reports whether a file for other is one for m.
func (m Machine) Accepts(other Machine) bool {
	return m.Name == other.Name && slices.Contains([]string{"", other.Bits}, m.Bits) && slices.Contains([]string{"", other.ByteOrder}, m.ByteOrder)
}

func (m Machine) String() string {
	text := m.Name
	if m.Bits != "" {
		text += ", " + m.Bits + "-bit"
	}
	if m.ByteOrder != "" {
		text += ", " + m.ByteOrder + "-endian"
	}
	return text
}
