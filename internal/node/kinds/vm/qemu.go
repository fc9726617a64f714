package vm

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/base/process"
)

// kernelArguments leave out what costs emulated time and what no job can observe.
var kernelArguments = []string{
	"panic=-1", "oops=panic", // with -no-reboot, QEMU exits
	"loglevel=5", // each character on the console is slow
	"mitigations=off", "nokaslr", "init_on_alloc=0", "audit=0", "lsm=yama", "cryptomgr.notests",
	"no_timer_check", // the check fails on a loaded host
	"initcall_blacklist=tracer_init_tracefs,trace_eval_init,init_kprobe_trace,ftrace_check_for_weak_functions",
}

func (c Config) qemu() string { return cmp.Or(c.Emulator, "qemu-system-"+c.Arch) }

// qemuCommand gives the guest no network card, and one directory of the host, read-only.
// It expects the control port and the agent's port as descriptors 3 and 4.
func qemuCommand(config Config, kernel string, work *workspace) *exec.Cmd {
	args := []string{
		// A machine's default CPU may be older than its compilers assume, or 32-bit.
		"-M", config.Machine, "-cpu", cmp.Or(config.CPU, "max"),
		"-accel", "tcg,thread=multi", "-smp", "2", "-m", "2G",
		"-nodefaults", "-no-user-config", "-display", "none", "-nic", "none", "-no-reboot",
		"-kernel", kernel, "-initrd", work.path(initramfsName),
		"-append", "console=" + config.Console + " " + strings.Join(kernelArguments, " "),
		"-serial", "stdio",
		"-device", "virtio-serial-pci,max_ports=3",
		"-chardev", "socket,id=control,fd=3", "-device", "virtserialport,chardev=control,name=control",
		"-chardev", "socket,id=agent,fd=4", "-device", "virtserialport,chardev=agent,name=agent",
		"-fsdev", "local,id=share,security_model=none,readonly=on,path=" + strings.ReplaceAll(work.path(shareName), ",", ",,"),
		"-device", "virtio-9p-pci,fsdev=share,mount_tag=share",
	}
	cmd := process.Command{Args: append([]string{config.qemu()}, args...), Env: config.Env}.Cmd(context.Background())
	// QEMU ends with this process, however that ends. Its own process group keeps Ctrl-C from reaching it first.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	return cmd
}

// newPort returns the two ends of a serial port.
func newPort() (ours, qemus *os.File, err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(ends[0]), "the guest's port"), os.NewFile(uintptr(ends[1]), "QEMU's port"), nil
}
