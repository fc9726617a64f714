// Package architecture is the one table of the processor architectures that mpiport's own programs run on.
package architecture

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Architecture is one row of the table.
type Architecture struct {
	// Name is as uname -m spells it, and Aliases as others do.
	Name    string
	Aliases []string
	GOARCH  string
	// GoBaseline keeps the user's Go settings from building for a newer CPU than a node's.
	GoBaseline string
	// GNU is the first word of its C toolchain's name.
	GNU string
	// Debian is its name in Debian's packages.
	Debian string
	// Host marks those that mpiport itself is released for, and that CI machines are taken to be.
	Host bool
}

// All lists them by name.
var All = []Architecture{
	{Name: "aarch64", Aliases: []string{"arm64"}, GOARCH: "arm64", GoBaseline: "GOARM64=v8.0", GNU: "aarch64", Debian: "arm64", Host: true},
	{Name: "i686", Aliases: []string{"i386", "i486", "i586"}, GOARCH: "386", GoBaseline: "GO386=sse2", GNU: "i686", Debian: "i386"},
	{Name: "ppc64le", GOARCH: "ppc64le", GoBaseline: "GOPPC64=power8", GNU: "powerpc64le", Debian: "ppc64el"},
	{Name: "riscv64", GOARCH: "riscv64", GoBaseline: "GORISCV64=rva20u64", GNU: "riscv64", Debian: "riscv64"},
	{Name: "s390x", GOARCH: "s390x", GoBaseline: "GOARCH=s390x", GNU: "s390x", Debian: "s390x"},
	{Name: DefaultHost, Aliases: []string{"amd64"}, GOARCH: "amd64", GoBaseline: "GOAMD64=v1", GNU: "x86_64", Debian: "amd64", Host: true},
}

// DefaultHost is what a CI machine is unless a platform says otherwise.
const DefaultHost = "x86_64"

// Find looks one up by any of its spellings.
func Find(name string) (Architecture, bool) {
	i := slices.IndexFunc(All, func(a Architecture) bool { return a.Name == name || slices.Contains(a.Aliases, name) })
	if i < 0 {
		return Architecture{}, false
	}
	return All[i], true
}

// Names lists every architecture's name.
func Names() []string {
	names := make([]string, len(All))
	for i, a := range All {
		names[i] = a.Name
	}
	return names
}

// Hosts lists those marked Host.
func Hosts() []Architecture {
	return slices.DeleteFunc(slices.Clone(All), func(a Architecture) bool { return !a.Host })
}

// OfThisMachine is what uname -m prints here.
func OfThisMachine() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	return unix.ByteSliceToString(name.Machine[:])
}
