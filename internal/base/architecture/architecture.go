// Package architecture is the table of processor architectures: what their toolchains, emulators and programs are called.
package architecture

import (
	"encoding/binary"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/tomlfile"
)

// Architecture is one row of the table.
type Architecture struct {
	// Name is as uname -m spells it, where that tells it from all others, and Aliases as toolchains and distributions do.
	Name    string   `toml:"-"`
	Aliases []string `toml:"aliases"`
	// Uname is what else uname -m prints on a machine that runs these programs. Other architectures may share it.
	Uname []string `toml:"uname"`
	// Triple and Debian are its names in Debian's cross compilers and packages.
	Triple string `toml:"triple"`
	Debian string `toml:"debian"`
	// QEMU is as in qemu-ARCH.
	QEMU string `toml:"qemu"`
	// GOARCH is empty where Go has no port, and so there is no mpiprobe.
	GOARCH string `toml:"go"`
	// GoBaseline keeps the user's Go settings from building for a newer CPU than a node's.
	GoBaseline string `toml:"go_baseline"`
	ELFMachine string `toml:"elf_machine"`
	WordBits   int    `toml:"word_bits"`
	ByteOrder  string `toml:"byte_order"`
	// Loader is glibc's ELF interpreter.
	Loader     string `toml:"loader"`
	MuslLoader string `toml:"musl_loader"`
	ABI        ABI    `toml:"abi"`
	// Host marks those that mpiport itself is released for, and that CI machines are taken to be.
	Host  bool         `toml:"host"`
	Audit Traits       `toml:"audit"`
	Pos   tomlfile.Pos `toml:"-"`
}

// ABI is a calling convention that only an ELF header's flags tell from the machine's others.
type ABI struct {
	Name string `toml:"name"`
	// Flags are what the bits of Mask must be.
	Mask  int64 `toml:"mask"`
	Flags int64 `toml:"flags"`
}

// DefaultHost is what a CI machine is unless a platform says otherwise.
const DefaultHost = "x86_64"

// IsCalled reports whether name is one of its spellings.
func (a Architecture) IsCalled(name string) bool {
	return a.Name == name || slices.Contains(a.Aliases, name)
}

// ELF is what its programs are.
func (a Architecture) ELF() ELF { return ELF{a.ELFMachine, strconv.Itoa(a.WordBits), a.ByteOrder} }

// LoaderOf is the ELF interpreter of a C library, or "" if the table does not know it.
func (a Architecture) LoaderOf(libc string) string {
	return map[string]string{Glibc: a.Loader, Musl: a.MuslLoader}[libc]
}

// ProbeName is what its mpiprobe calls itself and its machine. For a site's variant of a shipped architecture, that is the shipped one's name.
func (a Architecture) ProbeName() string {
	sameTarget := func(other Architecture) bool { return other.GOARCH == a.GOARCH }
	shipped, found := Shipped().first(func(other Architecture) bool { return sameTarget(other) && other.GoBaseline == a.GoBaseline }, sameTarget)
	if a.GOARCH == "" || !found {
		return a.Name
	}
	return shipped.Name
}

// Find looks a shipped one up by any of its spellings.
func Find(name string) (Architecture, bool) { return Shipped().Find(name) }

// Names lists the shipped ones that have an mpiprobe.
func Names() []string { return Shipped().Probed() }

// Hosts lists those marked Host.
func Hosts() []Architecture {
	return slices.DeleteFunc(slices.Clone(Shipped().All), func(a Architecture) bool { return !a.Host })
}

// OfThisMachine is this machine's name in the table, or else what uname -m prints here.
func OfThisMachine() string { return ofThisMachine() }

var ofThisMachine = sync.OnceValue(func() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	order := "big"
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		order = "little"
	}
	return Shipped().NameOfMachine(unix.ByteSliceToString(name.Machine[:]), order)
})
