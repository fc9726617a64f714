package agent

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxCoreBytes is the job's RLIMIT_CORE, where the hard limit allows it.
const maxCoreBytes = 1 << 30

// allowCores changes the limit of this process and its descendants, and nothing on the host.
func allowCores(scratch string) {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_CORE, &limit) != nil {
		return
	}
	// Cores that land outside the job's directory would be left behind, so there the user's own limit stays.
	// QEMU writes its program's core itself, wherever the kernel puts them.
	if noCoreReason() == "" || os.Getenv("QEMU_LD_PREFIX") != "" {
		limit.Cur = min(limit.Max, maxCoreBytes)
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &limit)
	}
	if name := kernelSetting("core_pattern"); !strings.ContainsAny(name, "%/|") && kernelSetting("core_uses_pid") == "0" {
		renameCores(scratch, name)
	}
}

func kernelSetting(name string) string {
	text, _ := os.ReadFile("/proc/sys/kernel/" + name)
	return strings.TrimSpace(string(text))
}

func noCoreReason() string {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_CORE, &limit)
	return noCoreReasonOf(kernelSetting("core_pattern"), limit.Max)
}

func noCoreReasonOf(pattern string, hardLimit uint64) string {
	switch {
	case strings.Contains(pattern, "systemd-coredump"):
		return "kernel.core_pattern hands cores to systemd-coredump; coredumpctl debug opens the last, if ulimit -c allowed it"
	case strings.HasPrefix(pattern, "|") || strings.HasPrefix(pattern, "@"):
		return fmt.Sprintf("kernel.core_pattern hands cores to another program (%s)", pattern)
	case hardLimit == 0:
		return "the hard limit on cores is 0 (ulimit -Hc)"
	case strings.Contains(pattern, "/"):
		return fmt.Sprintf("kernel.core_pattern puts cores outside the job's directory (%s), if ulimit -c allows them", pattern)
	}
	return ""
}

// renameCores renames each core as it is begun, where the kernel would give all ranks' cores one name.
func renameCores(dir, name string) {
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return
	}
	events := os.NewFile(uintptr(fd), "inotify")
	if _, err := syscall.InotifyAddWatch(fd, dir, syscall.IN_CREATE); err != nil {
		events.Close()
		return
	}
	go func() {
		path, buffer := filepath.Join(dir, name), make([]byte, 4096)
		for {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			// The kernel makes cores with this mode, and a program's own file of that name seldom has it.
			if info, err := os.Lstat(path); err == nil && info.Mode() == 0o600 {
				_ = os.Rename(path, path+"."+NewName())
			}
		}
	}()
}

func isCore(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header [elfTypeOffset + 2]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:4]) != "\x7fELF" {
		return false
	}
	kind := header[elfTypeOffset:]
	return binary.LittleEndian.Uint16(kind) == elfTypeCore || binary.BigEndian.Uint16(kind) == elfTypeCore
}
