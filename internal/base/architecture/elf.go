package architecture

import (
	"debug/elf"
	"slices"
)

// ELF is what an ELF file is for. Bits and ByteOrder are empty where a platform leaves them open.
type ELF struct {
	Machine, Bits, ByteOrder string
}

// OfFile is what a file is for.
func OfFile(f *elf.File) ELF {
	return ELF{
		f.Machine.String(),
		map[elf.Class]string{elf.ELFCLASS32: "32", elf.ELFCLASS64: "64"}[f.Class],
		map[elf.Data]string{elf.ELFDATA2LSB: "little", elf.ELFDATA2MSB: "big"}[f.Data],
	}
}

// Accepts reports whether a file for other is one for m.
func (m ELF) Accepts(other ELF) bool {
	return m.Machine == other.Machine && slices.Contains([]string{"", other.Bits}, m.Bits) && slices.Contains([]string{"", other.ByteOrder}, m.ByteOrder)
}

func (m ELF) String() string {
	text := m.Machine
	if m.Bits != "" {
		text += ", " + m.Bits + "-bit"
	}
	if m.ByteOrder != "" {
		text += ", " + m.ByteOrder + "-endian"
	}
	return text
}
