package verbs

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/sysnum"
)

//go:embed child
var childDir embed.FS

// EmbeddedChild is nil after a plain go build: internal/node/probebin compiles the child.
func EmbeddedChild() []byte {
	program, _ := childDir.ReadFile("child/program")
	return program
}

// inMemory makes a file that can be run where every writable directory is noexec.
func inMemory(program []byte) (*os.File, error) {
	const closeOnExec = 1
	name := []byte("mpiprobe-verbs\x00")
	fd, _, errno := syscall.Syscall(sysnum.Here.MemfdCreate, uintptr(unsafe.Pointer(&name[0])), closeOnExec, 0)
	if errno != 0 {
		return nil, fmt.Errorf("memfd_create: %w", errno)
	}
	file := os.NewFile(fd, "mpiprobe-verbs")
	if _, err := file.Write(program); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// runChild fails only where the child could not start.
func (p Probe) runChild(ctx context.Context) (trial, error) {
	if len(p.Child) == 0 {
		return trial{}, errors.New("this build has no verbs child")
	}
	records, ended, err := p.childRecords(ctx)
	if err != nil {
		return trial{}, fmt.Errorf("the verbs child cannot start (%w)", err)
	}
	return parseRecords(records, ended), nil
}

func (p Probe) childRecords(ctx context.Context) (records, ended string, err error) {
	program, err := inMemory(p.Child)
	if err != nil {
		return "", "", err
	}
	defer program.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", "", err
	}
	defer reader.Close()
	library := "libibverbs.so.1"
	if p.Library != "" {
		library, _ = filepath.Abs(p.Library)
	}
	cmd := exec.CommandContext(ctx, "/proc/self/fd/3", library, strconv.Itoa(p.Stress), strconv.Itoa(int(p.StressTime.Seconds())))
	cmd.Args[0], cmd.Env = "mpiprobe-verbs", p.environment()
	cmd.ExtraFiles = []*os.File{program, writer}
	// However we end, the child and its queue pairs go too. The signal is tied to this thread.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = cmd.Start()
	_ = writer.Close()
	if err != nil {
		return "", "", err
	}
	// A child that is stuck in a driver may outlast its kill, so it is not waited for.
	defer context.AfterFunc(ctx, func() { _ = reader.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) })()
	out, err := io.ReadAll(reader)
	if err != nil {
		go func() { _ = cmd.Wait() }()
	} else {
		_ = cmd.Wait()
	}
	const loaderFailed = 127
	switch {
	case ctx.Err() != nil:
		return string(out), "libibverbs gave no answer in time", nil
	case len(out) == 0 && cmd.ProcessState.ExitCode() == loaderFailed:
		return "", "", errors.New("the dynamic linker refused it")
	}
	return string(out), "the verbs child ended early: " + cmd.ProcessState.String(), nil
}

// parseRecords reads what child.c prints. ended explains records that stop short.
func parseRecords(records, ended string) trial {
	t := trial{via: "libibverbs", rest: facts.NoProvider, why: providerMissing}
	done := false
	var attempts qpAttempts
	for line := range strings.Lines(records) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case kind == "done":
			done = true
		case kind == "nolibrary":
			t.why = rest
		case kind == "device":
			t.devices = append(t.devices, facts.Device{Name: rest, Status: facts.VerbsUnknown, Ports: []facts.Port{}})
			attempts = qpAttempts{}
		case len(t.devices) > 0 && kind == "qp":
			attempts.add(&t.devices[len(t.devices)-1], rest)
		case len(t.devices) > 0 && kind == "tried":
			attempts.conclude(&t.devices[len(t.devices)-1])
		case len(t.devices) > 0:
			record(&t.devices[len(t.devices)-1], kind, rest)
		case kind == "error":
			_, t.why, _ = failure(rest)
		}
	}
	if !done {
		t.rest, t.why, t.note = facts.VerbsUnknown, ended, ended
	}
	for i := range t.devices {
		if device := &t.devices[i]; device.Status == facts.VerbsUnknown {
			device.Error = cmp.Or(device.Error, ended)
		}
	}
	return t
}

func record(device *facts.Device, kind, rest string) {
	switch kind {
	case "limits":
		device.SRQ, device.XRC = new(bool), new(bool)
		_, _ = fmt.Sscan(rest, &device.MaxQP, &device.MaxQPWR, &device.MaxSGE, &device.MaxCQE, device.SRQ, device.XRC)
	case "mr":
		device.MemoryRegistered = new(true)
	case "stress":
		stress, errno := new(facts.QPStress), syscall.Errno(0)
		_, _ = fmt.Sscan(rest, &stress.Requested, &stress.Created, &stress.StoppedBy, &errno)
		if errno != 0 {
			stress.Error = "ibv_create_qp: " + errno.Error()
		}
		device.Stress = stress
	case "error":
		step, message, errno := failure(rest)
		switch {
		case step == "ibv_reg_mr":
			device.MemoryRegistered = new(false)
		case step == "ibv_open_device" && errors.Is(errno, os.ErrPermission):
			device.Status, device.Error = facts.NoPermission, message
		case step == "ibv_open_device" || step == "ibv_query_device":
			device.Status, device.Error = facts.OpenFailed, message
		default:
			device.Status, device.Error, device.QPCreated = facts.QPFailed, message, new(false)
		}
	}
}

func failure(record string) (step, message string, errno syscall.Errno) {
	_, _ = fmt.Sscan(record, &step, &errno)
	return step, step + ": " + errno.Error(), errno
}
