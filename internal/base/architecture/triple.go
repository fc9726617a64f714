package architecture

import (
	"debug/elf"
	"path"
	"regexp"
	"strings"
	"sync"
)

// The C libraries, as a triple spells them.
const (
	Glibc = "gnu"
	Musl  = "musl"
)

// Triple is a GNU triple, less its vendor: arm-none-linux-gnueabihf is arm, gnu and eabihf.
type Triple struct{ CPU, Libc, ABI string }

var environment = regexp.MustCompile(`^(gnu|musl|uclibc|android)?(.*)$`)

// ParseTriple takes one that names no C library, as x86_64-redhat-linux, to mean glibc.
func ParseTriple(triple string) Triple {
	cpu, _, _ := strings.Cut(triple, "-")
	_, last, _ := strings.Cut(triple, "-linux-")
	parts := environment.FindStringSubmatch(last)
	if parts == nil || parts[1] == "" {
		return Triple{CPU: cpu, Libc: Glibc}
	}
	return Triple{cpu, parts[1], parts[2]}
}

// LibcOfThisMachine is the C library of this machine's shell.
var LibcOfThisMachine = sync.OnceValue(func() string {
	if shell, err := elf.Open("/bin/sh"); err == nil {
		defer shell.Close()
		if strings.HasPrefix(path.Base(Interpreter(shell)), "ld-musl-") {
			return Musl
		}
	}
	return Glibc
})
