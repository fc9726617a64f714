// Package system measures the plain things that break MPI: the kind of machine,
// its limits, /dev/shm and its name.
package system

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
	"github.com/mpiport/mpiport/probes/internal/sysnum"
)

// archNames are those of mpiport's table of architectures, where Go's differ. Arm's go by GOARM.
var archNames = map[string]string{
	"amd64": "x86_64", "386": "i686", "arm64": "aarch64", "loong64": "loongarch64", "mipsle": "mipsel", "mips64le": "mips64el",
	"arm": "armv7l", "arm5": "armv5tel", "arm6": "armv5tel",
}

// archName is that of this program, and not of the kernel, which may run several.
func archName() string {
	variant := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "GOARM" {
				variant, _, _ = strings.Cut(setting.Value, ",")
			}
		}
	}
	return cmp.Or(archNames[runtime.GOARCH+variant], archNames[runtime.GOARCH], runtime.GOARCH)
}

// Basics holds the facts that cannot fail or hang.
func Basics() facts.Facts {
	order := "big"
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		order = "little"
	}
	return facts.Facts{
		Arch:      archName(),
		WordBits:  strconv.IntSize,
		ByteOrder: order,
		PageSize:  os.Getpagesize(),
		Kernel:    kernelfs.Host.Text("proc/sys/kernel/osrelease"),
	}
}

const limitsRole = "limits"

func init() {
	helper.Serve(limitsRole, func(struct{}) facts.Limits {
		// Go raises its own limit on open files at start, and puts the inherited
		// one back before an exec, even an exec that fails.
		_ = syscall.Exec("", nil, nil)
		return facts.Limits{Memlock: limit(sysnum.Here.RlimitMemlock), OpenFiles: limit(syscall.RLIMIT_NOFILE)}
	})
}

// Limits gives those that a program started from here would have.
func Limits(ctx context.Context) (*facts.Limits, error) {
	limits, err := helper.Call[facts.Limits](ctx, limitsRole, nil)
	if err != nil {
		return nil, err
	}
	return &limits, nil
}

func limit(resource int) *facts.Limit {
	var value syscall.Rlimit
	if syscall.Getrlimit(resource, &value) != nil {
		return nil
	}
	bound := func(n uint64) int64 {
		if n >= math.MaxInt64 {
			return facts.Unlimited
		}
		return int64(n)
	}
	return &facts.Limit{Soft: bound(value.Cur), Hard: bound(value.Max)}
}

// SharedMemory measures dir, and makes a file there that leaves no trace.
func SharedMemory(dir string) *facts.SharedMemory {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return &facts.SharedMemory{Error: err.Error()}
	}
	block := uint64(stat.Bsize)
	shm := &facts.SharedMemory{Bytes: new(int64(stat.Blocks * block)), FreeBytes: new(int64(stat.Bavail * block))}
	if stat.Blocks == 0 { // tmpfs with size=0
		*shm.Bytes, *shm.FreeBytes = facts.Unlimited, facts.Unlimited
	}
	file, err := os.CreateTemp(dir, "mpiprobe-")
	if err != nil {
		shm.Error = cmp.Or(errors.Unwrap(err), err).Error()
		return shm
	}
	_ = os.Remove(file.Name())
	_ = file.Close()
	return shm
}
