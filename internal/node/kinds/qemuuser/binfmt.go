package qemuuser

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

const (
	binfmtDir = "/proc/sys/fs/binfmt_misc"
	// An ELF file's first 20 bytes give its word size, byte order, type and machine.
	magicBytes = 20
	// The mask ignores the OS ABI, and takes executables and shared objects alike.
	osABIOffset, typeOffset = 7, 16
)

// handler is a binfmt_misc rule that hands a target's programs to QEMU.
type handler struct {
	emulator    node.Emulator
	loader      string
	magic, mask []byte
	// env finds the emulator.
	env process.Env
}

// Installed reports whether the target's emulator and C library are there, without which no handler helps.
func Installed(t node.Target) bool {
	h, err := handlerFor(t)
	if err == nil {
		_, err = h.rule()
	}
	return err == nil
}

// BinfmtReady reports whether --on qemu-user can run the target, with the host's handler or a private one.
func BinfmtReady(t node.Target) bool {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	b, err := Open(ctx, nodespec.MustParse("qemu-user"), node.Options{Target: t})
	return err == nil && b.Agent.Close() == nil
}

// RegisterBinfmt gives the host a handler for the target until it reboots, as root or through sudo.
func RegisterBinfmt(ctx context.Context, t node.Target) error {
	h, err := handlerFor(t)
	if err != nil || h.onHost(ctx) {
		return err
	}
	rule, err := h.rule()
	if err != nil {
		return err
	}
	const script = `{ test -e "$1/register" || mount -t binfmt_misc binfmt_misc "$1"; } && printf %s "$2" > "$1/register"`
	args := []string{"/bin/sh", "-c", script, "sh", binfmtDir, rule}
	if os.Geteuid() != 0 {
		args = append([]string{"sudo", "--"}, args...)
	}
	if err := (process.Command{Args: args}).Run(ctx); err != nil {
		return fmt.Errorf("register a handler for %s programs, which needs root: %w", t.Arch, err)
	}
	return nil
}

// handlerFor takes the magic from the target's own loader, so that no table of architectures is needed.
func handlerFor(t node.Target) (handler, error) {
	if t.Emulator.Arch == "" {
		return handler{}, fmt.Errorf("the platform names no emulator for %s; set qemu in its file", t.Arch)
	}
	magic, err := readMagic(loaderFile(t))
	if err != nil {
		return handler{}, fmt.Errorf("the C library for %s is missing (%w); mpiport doctor --install adds it", t.Arch, err)
	}
	mask := bytes.Repeat([]byte{0xff}, magicBytes)
	clear(mask[osABIOffset:typeOffset])
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(magic[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	order.PutUint16(mask[typeOffset:], ^uint16(elf.ET_EXEC^elf.ET_DYN))
	for i := range magic {
		magic[i] &= mask[i]
	}
	return handler{emulator: t.Emulator, loader: loaderFile(t), magic: magic, mask: mask}, nil
}

func readMagic(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	magic := make([]byte, magicBytes)
	if _, err := io.ReadFull(file, magic); err != nil || !bytes.HasPrefix(magic, []byte(elf.ELFMAG)) {
		return nil, fmt.Errorf("%s is not a program loader", path)
	}
	return magic, nil
}

// onHost reports whether the kernel already hands these programs to QEMU. It tries
// one, because a container has its host's handlers and cannot list them.
func (h handler) onHost(ctx context.Context) bool {
	// With this variable QEMU names itself, and runs nothing.
	output, _ := process.Command{Args: []string{h.loader}, Env: process.Env{"QEMU_VERSION=1"}}.Output(ctx)
	return strings.HasPrefix(output, "qemu-")
}

// rule is the line for the kernel's register file.
func (h handler) rule() (string, error) {
	qemu, err := h.emulator.Find(h.env, h.emulator.UserNames()...)
	if err != nil {
		return "", err
	}
	escape := func(data []byte) string {
		return `\x` + strings.ReplaceAll(fmt.Sprintf("% x", data), " ", `\x`)
	}
	// F opens the emulator now, so that it is found from any mount namespace.
	return fmt.Sprintf(":mpiport-qemu-%s:M::%s:%s:%s:F", h.emulator.Arch, escape(h.magic), escape(h.mask), qemu), nil
}

func (h handler) privateAgent() (*exec.Cmd, error) {
	rule, err := h.rule()
	if err != nil {
		return nil, err
	}
	return inUserNamespace(agent.Self(namespaceArgument, rule))
}
