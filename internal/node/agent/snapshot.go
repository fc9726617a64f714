package agent

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const (
	ptraceGetRegSet = 0x4204
	ptraceSeize     = 0x4206
	ptraceInterrupt = 0x4207
	// maxRegionBytes leaves a program's large arrays out of a snapshot. A backtrace does not need them.
	maxRegionBytes = 64 << 20
)

// thread is a thread's registers, by the type of note that holds them.
type thread struct {
	id        int
	registers map[uint32][]byte
}

// region is a line of /proc/PID/maps.
type region struct {
	start, end, offset uint64
	access, path       string
	// private says that it has pages that no file holds.
	private bool
}

// snapshot writes a core of a living process. Under Yama only an ancestor may attach, which the reaper is
// and a debugger that it starts is not. This also needs no debugger on the host, nor a core_pattern.
func snapshot(pid int, w io.WriterAt) (int64, error) {
	threads, err := readThreads(pid)
	if err != nil {
		return 0, err
	}
	memory, err := os.Open(procFile(pid, "mem"))
	if err != nil {
		return 0, err
	}
	defer memory.Close()
	core, err := newCoreFile(procFile(pid, "exe"))
	if err != nil {
		return 0, err
	}
	auxv, err := os.ReadFile(procFile(pid, "auxv"))
	if err != nil {
		return 0, err
	}
	maps, err := os.ReadFile(procFile(pid, "smaps"))
	if err != nil {
		return 0, err
	}
	regions := parseRegions(string(maps))
	for _, t := range threads {
		core.addThread(t)
	}
	core.addNote("CORE", noteAuxv, auxv)
	core.addFiles(regions)
	return core.write(w, memory, slices.DeleteFunc(regions, func(r region) bool { return !r.neededForBacktrace() }))
}

func (r region) neededForBacktrace() bool {
	switch {
	case r.path == "[stack]" || r.path == "[vdso]":
		return true
	case r.access[0] != 'r' || r.access[3] != 'p' || strings.HasPrefix(r.path, "/dev/"):
		return false
	}
	// The heap holds the loader's list of plug-ins.
	return r.private && (r.end-r.start <= maxRegionBytes || r.path == "[heap]")
}

func parseRegions(smaps string) []region {
	var regions []region
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		var r region
		if len(fields) == 3 && len(regions) > 0 && (fields[0] == "Anonymous:" || fields[0] == "Swap:") && fields[1] != "0" {
			regions[len(regions)-1].private = true
		} else if len(fields) >= 5 && len(fields[1]) == 4 {
			if _, err := fmt.Sscanf(line, "%x-%x %s %x", &r.start, &r.end, &r.access, &r.offset); err != nil {
				continue
			}
			if len(fields) > 5 {
				r.path = strings.TrimSuffix(line[strings.Index(line, " "+fields[5])+1:], "\n")
			}
			regions = append(regions, r)
		}
	}
	return regions
}

// readThreads puts the main thread first.
func readThreads(pid int) ([]thread, error) {
	// The kernel takes requests only from the thread that attached.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	first, err := readThread(pid)
	if err != nil {
		return nil, fmt.Errorf("ptrace: %w", err)
	}
	threads := []thread{first}
	for _, name := range namesIn(procFile(pid, "task")) {
		if id, _ := strconv.Atoi(name); id != pid {
			if t, err := readThread(id); err == nil {
				threads = append(threads, t)
			}
		}
	}
	return threads, nil
}

func readThread(id int) (thread, error) {
	if _, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, ptraceSeize, uintptr(id), 0, 0, 0, 0); errno != 0 {
		return thread{}, errno
	}
	defer func() { _ = syscall.PtraceDetach(id) }()
	_, _, _ = syscall.Syscall6(syscall.SYS_PTRACE, ptraceInterrupt, uintptr(id), 0, 0, 0, 0)
	// The reaper's own wait consumes the stop event, so we ask until the registers are there.
	general, errno := readRegisters(id, noteStatus)
	for start := time.Now(); errno == syscall.ESRCH && time.Since(start) < killTimeout; general, errno = readRegisters(id, noteStatus) {
		time.Sleep(time.Millisecond)
	}
	if errno != 0 {
		return thread{}, errno
	}
	t := thread{id, map[uint32][]byte{noteStatus: general}}
	if masks, errno := readRegisters(id, notePointerMasks); errno == 0 {
		t.registers[notePointerMasks] = masks
	}
	return t, nil
}

func readRegisters(id int, set uintptr) ([]byte, syscall.Errno) {
	buffer := make([]byte, 1024)
	vector := syscall.Iovec{Base: &buffer[0]}
	vector.SetLen(len(buffer))
	_, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, ptraceGetRegSet, uintptr(id), set, uintptr(unsafe.Pointer(&vector)), 0, 0)
	return buffer[:vector.Len], errno
}
