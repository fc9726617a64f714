package agent

import (
	"encoding/binary"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// From linux/fanotify.h.
const (
	fanCloseOnExec  = 0x1
	fanNonblock     = 0x2
	fanMarkAdd      = 0x1
	fanOpen         = 0x20
	fanEventOnChild = 0x08000000
	fanEventBytes   = 24
)

// watch notices files being opened in a directory. Only root may learn who opened them.
type watch struct {
	changed chan struct{}
	// fanotify is -1 without that privilege.
	fanotify int
	mu       sync.Mutex
	opened   []opening
}

type opening struct {
	inode uint64
	pid   int
}

// newWatch does without what the kernel refuses: the reaper also looks at intervals.
func newWatch(dir string) *watch {
	w := &watch{changed: make(chan struct{}, 1), fanotify: openFanotify(dir)}
	if w.fanotify >= 0 {
		go w.follow(w.fanotify, w.readOpenings)
		return w
	}
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return w
	}
	if _, err := syscall.InotifyAddWatch(fd, dir, syscall.IN_CREATE); err == nil {
		go w.follow(fd, func() bool {
			n, _ := syscall.Read(fd, make([]byte, 4096))
			return n > 0
		})
	}
	return w
}

// follow signals a change whenever fd is readable and read finds something.
func (w *watch) follow(fd int, read func() bool) {
	conn, err := os.NewFile(uintptr(fd), "watch").SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(uintptr) bool {
		for read() {
			select {
			case w.changed <- struct{}{}:
			default:
			}
			time.Sleep(time.Millisecond) // A busy directory must not keep the reaper busy too.
		}
		return false
	})
}

func openFanotify(dir string) int {
	path, err := syscall.BytePtrFromString(dir)
	if err != nil {
		return -1
	}
	const fileFlags = syscall.O_RDONLY | syscall.O_CLOEXEC | syscall.O_NONBLOCK
	fd, _, errno := syscall.Syscall(syscall.SYS_FANOTIFY_INIT, fanCloseOnExec|fanNonblock, fileFlags, 0)
	if errno != 0 {
		return -1
	}
	const mask = fanOpen | fanEventOnChild
	if strconv.IntSize == 32 { // The mask takes two arguments, in the machine's order.
		halves := native.AppendUint64(nil, mask)
		_, _, errno = syscall.Syscall6(syscall.SYS_FANOTIFY_MARK, fd, fanMarkAdd, uintptr(native.Uint32(halves)), uintptr(native.Uint32(halves[4:])), 0, uintptr(unsafe.Pointer(path)))
	} else {
		_, _, errno = syscall.Syscall6(syscall.SYS_FANOTIFY_MARK, fd, fanMarkAdd, mask, 0, uintptr(unsafe.Pointer(path)), 0)
	}
	if errno != 0 {
		syscall.Close(int(fd))
		return -1
	}
	return int(fd)
}

func (w *watch) readOpenings() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	events := make([]byte, 64*fanEventBytes)
	n, _ := syscall.Read(w.fanotify, events)
	for at := 0; at+fanEventBytes <= n; at += fanEventBytes {
		fd := int(int32(binary.NativeEndian.Uint32(events[at+16:])))
		pid := int(binary.NativeEndian.Uint32(events[at+20:]))
		var stat syscall.Stat_t
		if syscall.Fstat(fd, &stat) == nil {
			w.opened = append(w.opened, opening{inode: stat.Ino, pid: pid})
			syscall.Close(fd)
		}
	}
	return n > 0
}

// openings lists, in order, the openings since it was last called.
func (w *watch) openings() []opening {
	for more := w.fanotify >= 0; more; {
		more = w.readOpenings()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	opened := w.opened
	w.opened = nil
	return opened
}
