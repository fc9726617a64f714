package architecture

import (
	"debug/elf"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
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

// CheckMachine refuses an elf_machine that names none.
func CheckMachine(table tomlfile.Pos, name string) error {
	if !slices.Contains(machines(), name) {
		return table.Key("elf_machine").Errorf("%s", usage.Unknown("elf_machine", name, machines()))
	}
	return nil
}

var machines = sync.OnceValue(func() []string {
	machines := []string{elf.EM_ALPHA.String()} // far above the others
	for machine := range elf.EM_LOONGARCH + 1 {
		if name := machine.String(); !strings.Contains(name, "+") {
			machines = append(machines, name)
		}
	}
	return machines
})

// Interpreter is the loader that a program asks for. A library or a static program has none.
func Interpreter(f *elf.File) string {
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), unix.PathMax))
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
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
