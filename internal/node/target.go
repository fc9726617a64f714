package node

import (
	"fmt"
	"os"
	"slices"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/config/nodespec"
)

// Target is what a node needs to know of the programs that it is to run.
// The zero value stands for this machine's own programs.
type Target struct {
	// Arch is spelled as uname -m does: aarch64, x86_64, i686.
	Arch string
	// RunsOn lists the other architectures that run these programs natively.
	RunsOn []string
	// Loader is the programs' ELF interpreter, such as /lib/ld-linux-aarch64.so.1.
	Loader string
	// Sysroot holds Loader and the C library. It is empty for a native toolchain.
	Sysroot  string
	Emulator Emulator
	VM       nodespec.VMDefinition
}

// Emulator is a platform's [emulator] table.
type Emulator struct {
	// Arch is QEMU's name for the architecture, as in qemu-ARCH and qemu-system-ARCH.
	Arch string `toml:"arch"`
	// CPU is the value for QEMU's -cpu.
	CPU string `toml:"cpu"`
}

// RunsHere says why this machine cannot run the target's programs natively, if it cannot.
func RunsHere(t Target) error {
	machine := architecture.OfThisMachine()
	if t.Arch == "" || t.Arch == machine {
		return nil
	}
	if !slices.Contains(t.RunsOn, machine) {
		return fmt.Errorf("this %s machine cannot run %s programs", machine, t.Arch)
	}
	if _, err := os.Stat(t.Loader); err != nil && t.Loader != "" {
		return fmt.Errorf("%s programs need their C library here, and %s is missing; mpiport doctor --install adds it", t.Arch, t.Loader)
	}
	return nil
}
