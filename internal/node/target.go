package node

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
)

// Target is what a node needs to know of the programs that it is to run.
// The zero value stands for this machine's own programs.
type Target struct {
	// Arch is spelled as uname -m does: aarch64, x86_64, i686.
	Arch string
	// Libc is the programs' C library, as a triple spells it. Empty means this machine's.
	Libc string
	// RunsOn lists the other architectures that run these programs natively.
	RunsOn []string
	// Loader is the programs' ELF interpreter, such as /lib/ld-linux-aarch64.so.1.
	Loader string
	// Sysroot holds Loader and the C library. It is empty for a native toolchain.
	Sysroot  string
	Emulator Emulator
	VM       nodespec.VMDefinition
}

// Emulator is how QEMU runs a platform's programs.
type Emulator struct {
	// Arch is QEMU's name for the architecture, as in qemu-ARCH and qemu-system-ARCH.
	Arch string `toml:"arch"`
	// CPU is the value for QEMU's -cpu.
	CPU string `toml:"cpu"`
	// PageSize is what user-mode emulation is to present, or 0 for the architecture's usual one.
	PageSize int
	// User and System are the emulators that the platform names, if it does.
	User, System string
	// ToolsBin is where the others are looked for after PATH, if it is set.
	ToolsBin string
}

// UserNames are the programs that can serve as the user-mode emulator, best first.
func (e Emulator) UserNames() []string {
	if e.User != "" {
		return []string{e.User}
	}
	return []string{"qemu-" + e.Arch + "-static", "qemu-" + e.Arch, "qemu-execve-" + e.Arch}
}

// SystemName is the system emulator's program.
func (e Emulator) SystemName() string { return cmp.Or(e.System, "qemu-system-"+e.Arch) }

// Find gives the file of the first of these programs that is installed.
func (e Emulator) Find(env process.Env, names ...string) (string, error) {
	if e.ToolsBin != "" {
		env = env.With(map[string]string{"PATH": env.Get("PATH") + ":" + e.ToolsBin})
	}
	for _, name := range names {
		if file, err := env.LookPath(name); err == nil {
			return file, nil
		}
	}
	if names[0] == e.User || names[0] == e.System {
		return "", fmt.Errorf("the emulator %s is missing, or is not a program; correct its flag, or the platform's [toolchain] table", names[0])
	}
	return "", fmt.Errorf("%s is not installed; mpiport doctor --install adds it", strings.TrimSuffix(names[0], "-static"))
}

// EmulatorEnv is how user-mode emulation is told of the target.
func (t Target) EmulatorEnv() []string {
	var env []string
	if t.Sysroot != "" {
		env = append(env, "QEMU_LD_PREFIX="+t.Sysroot)
	}
	if t.Emulator.CPU != "" {
		env = append(env, "QEMU_CPU="+t.Emulator.CPU)
	}
	if t.Emulator.PageSize > os.Getpagesize() {
		env = append(env, fmt.Sprint("QEMU_PAGESIZE=", t.Emulator.PageSize))
	}
	return env
}

// RunsHere says why this machine cannot run the target's programs natively, if it cannot.
func RunsHere(t Target) error {
	machine, libc := architecture.OfThisMachine(), architecture.LibcOfThisMachine()
	if t.Arch == "" || t.Arch == machine && cmp.Or(t.Libc, libc) == libc {
		return nil
	}
	if t.Arch != machine && !slices.Contains(t.RunsOn, machine) {
		return fmt.Errorf("this %s machine cannot run %s programs", machine, t.Arch)
	}
	if _, err := os.Stat(t.Loader); err != nil && t.Loader != "" {
		return fmt.Errorf("%s programs need their C library here, and %s is missing; mpiport doctor --install adds it", t.Arch, t.Loader)
	}
	return nil
}
