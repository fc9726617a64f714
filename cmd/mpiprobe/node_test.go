package main

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// The test program is mpiprobe too, on a node that it first spoils as this variable says.
const nodeVariable = "MPIPROBE_TEST_NODE"

var faults = map[string]func() error{
	"":                    func() error { return nil },
	"seccomp EPERM":       func() error { return filter(unix.SYS_PROCESS_VM_READV, unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)) },
	"seccomp ENOSYS":      func() error { return filter(unix.SYS_PROCESS_VM_READV, unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)) },
	"seccomp writev":      func() error { return filter(unix.SYS_PROCESS_VM_WRITEV, unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)) },
	"seccomp trap":        func() error { return filter(unix.SYS_PROCESS_VM_READV, unix.SECCOMP_RET_TRAP) },
	"seccomp kill":        func() error { return filter(unix.SYS_PROCESS_VM_READV, unix.SECCOMP_RET_KILL_PROCESS) },
	"seccomp kill thread": func() error { return filter(unix.SYS_PROCESS_VM_READV, unix.SECCOMP_RET_KILL_THREAD) },
	"seccomp of another":  func() error { return filter(unix.SYS_SWAPON, unix.SECCOMP_RET_KILL_PROCESS) },
	"small shm":           func() error { return unix.Mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=1m") },
	"read-only shm":       func() error { return unix.Mount("tmpfs", "/dev/shm", "tmpfs", unix.MS_RDONLY, "") },
	"unknown name":        unknownName,
	"dead DNS":            deadDNS,
}

func TestMain(m *testing.M) {
	if name, ok := os.LookupEnv(nodeVariable); ok {
		if err := faults[name](); err != nil {
			panic(err)
		}
		main()
	}
	os.Exit(m.Run())
}

func filter(call, action uint32) error {
	code := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

func overlay(path, text string) error {
	file := filepath.Base(path)
	return errors.Join(os.WriteFile(file, []byte(text), 0o644), unix.Mount(file, path, "", unix.MS_BIND, ""))
}

func unknownName() error {
	return errors.Join(unix.Sethostname([]byte("n01.invalid")), overlay("/etc/nsswitch.conf", "hosts: files\n"))
}

// silentServer never answers. It is kept here so that it is not collected.
var silentServer net.PacketConn

func deadDNS() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return err
	}
	silentServer, err = net.ListenPacket("udp", "127.0.0.1:53")
	return errors.Join(err, unix.Sethostname([]byte("n01.invalid")), overlay("/etc/nsswitch.conf", "hosts: dns\n"),
		overlay("/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:30 attempts:5\n"))
}

// testNode has namespaces of its own, so it reaches no server and changes nothing on the host.
type testNode struct {
	fault string
	// onlyRoot puts it in a user namespace that maps one user, as for any tester but root.
	onlyRoot bool
	env      []string
}

// shell runs a script in which $0 is mpiprobe.
func (n testNode) shell(t *testing.T, script string) (output string, status int) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testenv.Need(t, "bash"), "-c", script, self)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), nodeVariable+"="+n.fault)
	cmd.Env = append(cmd.Env, n.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS, Unshareflags: syscall.CLONE_NEWNS}
	if n.onlyRoot || os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		testenv.Lacks(t, "cannot make namespaces: %v", err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// probe also lists the findings, as in "fatal cma-denied, slow page-size".
func (n testNode) probe(t *testing.T, script string) (f facts.Facts, findings string, status int) {
	t.Helper()
	output, status := n.shell(t, script+" --json --timeout 1m")
	var report facts.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil || len(report.Nodes[0].Facts.Unknown) > 0 {
		t.Fatalf("%v in %s", err, output)
	}
	var found []string
	for _, finding := range report.Nodes[0].Findings {
		found = append(found, string(finding.Severity)+" "+finding.ID)
	}
	return report.Nodes[0].Facts, strings.Join(found, ", "), status
}
