package cma

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
	"github.com/mpiport/mpiport/probes/internal/sysnum"
)

const role = "cma"

func init() { helper.Serve(role, answer) }

type step string

const (
	prepare  step = "prepare"  // become User, if not 0, and fill the buffer
	transfer step = "transfer" // read the buffer of PID, and write the reply to it
	optIn    step = "opt-in"   // let PID in
	verify   step = "verify"   // see that the reply arrived
)

type request struct {
	Step    step
	User    int
	PID     int
	Address uint64
}

// identity is what a rank says of itself. A wrapper may have forked it, and confined it.
type identity struct {
	Address    uint64
	OwnPID     int
	Namespaces namespaces
	Seccomp    bool
}

type reply struct {
	identity
	// Error is empty where the step worked.
	Error string
	Errno syscall.Errno
}

// buffer spans several pages, as the messages do that go through CMA.
var buffer [64 << 10]byte

func pattern(seed int) []byte {
	data := make([]byte, len(buffer))
	for i := range data {
		data[i] = byte((i + seed) % 251)
	}
	return data
}

func answer(r request) reply {
	switch r.Step {
	case prepare:
		if err := become(r.User); err != nil {
			return reply{Error: err.Error()}
		}
		copy(buffer[:], pattern(os.Getpid()))
		return reply{identity: identity{uint64(uintptr(unsafe.Pointer(&buffer))), os.Getpid(), ownNamespaces(), hasSeccompFilter(kernelfs.Host)}}
	case transfer:
		return onSpareThread(func() reply { return exchange(r.PID, uintptr(r.Address)) })
	case optIn:
		// It fails without Yama. Either way, only the next transfer tells.
		_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, prSetPtracer, uintptr(r.PID), 0)
	case verify:
		if !bytes.Equal(buffer[:], pattern(os.Getpid()+1)) {
			return reply{Error: "process_vm_writev wrote wrong data"}
		}
	}
	return reply{}
}

const prSetPtracer = 0x59616d61

// become changes user after exec, so the user need not be able to read the program.
func become(user int) error {
	if user != 0 {
		_ = syscall.Setgroups(nil) // a user namespace may forbid it, and groups do not bear on CMA
		if err := syscall.Setgid(user); err != nil {
			return fmt.Errorf("setgid %d: %w", user, err)
		}
		if err := syscall.Setuid(user); err != nil {
			return fmt.Errorf("setuid %d: %w", user, err)
		}
	}
	// A rank is dumpable, and a process that has changed user is not.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 1, 0)
	return nil
}

func exchange(pid int, address uintptr) reply {
	got := make([]byte, len(buffer))
	if r := move("process_vm_readv", sysnum.Here.ProcessVMReadv, pid, got, address); r.Error != "" {
		return r
	}
	if !bytes.Equal(got, pattern(pid)) {
		return reply{Error: "process_vm_readv read wrong data"}
	}
	return move("process_vm_writev", sysnum.Here.ProcessVMReadv+1, pid, pattern(pid+1), address)
}

func move(name string, call uintptr, pid int, data []byte, address uintptr) reply {
	local := syscall.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	remote := [2]uintptr{address, uintptr(len(data))}
	moved, _, errno := syscall.Syscall6(call, uintptr(pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 {
		return reply{Error: name + ": " + errno.Error(), Errno: errno}
	}
	if int(moved) != len(data) {
		return reply{Error: fmt.Sprintf("%s moved %d of %d bytes", name, moved, len(data))}
	}
	return reply{}
}

// onSpareThread survives a seccomp filter that kills only the calling thread.
func onSpareThread(work func() reply) reply {
	thread, done := make(chan int), make(chan reply)
	go func() {
		runtime.LockOSThread()
		thread <- syscall.Gettid()
		done <- work()
	}()
	for id := <-thread; ; {
		select {
		case r := <-done:
			return r
		case <-time.After(10 * time.Millisecond):
			if syscall.Tgkill(os.Getpid(), id, 0) == syscall.ESRCH {
				return reply{Error: "the call killed its thread"}
			}
		}
	}
}
