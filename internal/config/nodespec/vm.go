package nodespec

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Size is a number of bytes, or Unlimited.
type Size int64

// Unlimited is the Size that sets no limit.
const Unlimited Size = -1

// VMSettings are what a user chooses after "vm:".
type VMSettings struct {
	// Yama is kernel.yama.ptrace_scope. Nil keeps the kernel's own.
	Yama *int
	// SoftRoCE gives the guest the verbs device rxe0.
	SoftRoCE bool
	Memlock  Size
	// SharedMemory is the size of /dev/shm.
	SharedMemory Size
}

var (
	settingNames = []string{"yama", "verbs", "memlock", "shm"}
	yamaScopes   = []string{"0", "1", "2", "3"}
	sizePattern  = regexp.MustCompile(`^([0-9]+)(?:([kmg])(?:i?b)?|b)?$`)
	unitShifts   = map[string]int{"k": 10, "m": 20, "g": 30}
)

// parseVMSettings reads a list such as "yama=2,verbs=rxe". Its errors are usage errors.
func parseVMSettings(text string) (VMSettings, error) {
	settings := VMSettings{Memlock: Unlimited, SharedMemory: 1 << 30}
	if strings.TrimSpace(text) == "" {
		return settings, nil
	}
	var seen []string
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.ToLower(item), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if slices.Contains(seen, name) {
			return VMSettings{}, usage.Errorf("%s is given twice; keep one", name)
		}
		seen = append(seen, name)
		if err := settings.set(name, value); err != nil {
			return VMSettings{}, usage.Errorf("%w", err)
		}
	}
	return settings, nil
}

func (s *VMSettings) set(name, value string) (err error) {
	switch name {
	case "yama":
		scope := slices.Index(yamaScopes, value)
		if scope < 0 {
			return fmt.Errorf("yama is 0, 1, 2 or 3, not %q", value)
		}
		s.Yama = &scope
	case "verbs":
		if value != "rxe" {
			return errors.New(usage.Unknown("verbs device", value, []string{"rxe"}))
		}
		s.SoftRoCE = true
	case "memlock":
		s.Memlock, err = parseSize(name, value)
		if err == nil && s.Memlock != Unlimited && s.Memlock%1024 != 0 {
			return fmt.Errorf("memlock is a whole number of KiB, such as 64k, not %d bytes", s.Memlock)
		}
	case "shm":
		s.SharedMemory, err = parseSize(name, value)
		if err == nil && s.SharedMemory == 0 {
			// To tmpfs, size=0 means no limit.
			return fmt.Errorf("shm cannot be %s; the smallest is 4k", value)
		}
	default:
		return errors.New(usage.Unknown("option", name, settingNames))
	}
	return err
}

func parseSize(name, value string) (Size, error) {
	if value == "unlimited" {
		return Unlimited, nil
	}
	parts := sizePattern.FindStringSubmatch(value)
	if parts == nil {
		return 0, fmt.Errorf("%s is a size such as 64k, 16M, 1G or unlimited, not %q", name, value)
	}
	shift := unitShifts[parts[2]]
	count, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || count > math.MaxInt64>>shift {
		return 0, fmt.Errorf("%s=%s is too large; say unlimited", name, value)
	}
	return Size(count << shift), nil
}

// VMDefinition is a platform's [vm] table. A platform without Machine has no virtual node.
type VMDefinition struct {
	// Machine is the value for QEMU's -M.
	Machine string `toml:"machine"`
	Console string `toml:"console"`
	// DebianArch and KernelPackage choose the distribution's kernel and libraries.
	DebianArch    string `toml:"debian_arch"`
	KernelPackage string `toml:"kernel_package"`
	// Kernel, Modules and Sysroot are paths that replace the distribution's.
	Kernel  string `toml:"kernel"`
	Modules string `toml:"modules"`
	Sysroot string `toml:"sysroot"`
}
