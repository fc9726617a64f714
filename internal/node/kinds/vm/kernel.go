package vm

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/process"
)

// bootableKernel returns the file to give to QEMU. A bzImage spends seconds of
// emulated time unpacking itself, so it is unpacked here, once, if the kernel
// inside can be entered directly.
func bootableKernel(ctx context.Context, cacheDir, kernel string) (string, error) {
	info, err := os.Stat(kernel)
	if err != nil {
		return "", err
	}
	payload, err := bzImagePayload(kernel)
	if err != nil {
		return "", err
	}
	unpacker := unpackerFor(payload)
	if unpacker == nil || !process.Installed(unpacker[0]) {
		return kernel, nil
	}
	inputs := []string{kernel, fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
	dir, err := cached(ctx, cacheDir, "vmlinux", inputs, func(dir string) error {
		plain, err := unpack(ctx, payload)
		if err != nil || !hasPVHEntry(plain) {
			return ctx.Err()
		}
		return os.WriteFile(filepath.Join(dir, "vmlinux"), plain, 0o644)
	})
	if err != nil {
		return "", err
	}
	if plain := filepath.Join(dir, "vmlinux"); fsutil.Exists(plain) {
		return plain, nil
	}
	return kernel, nil
}

// bzImagePayload returns the packed kernel in a bzImage, and nil for any other file.
// The offsets are those of the kernel's boot protocol, version 2.08 and later.
func bzImagePayload(kernel string) ([]byte, error) {
	const setupSectors, magic, payloadOffset, payloadLength, sector = 0x1f1, 0x202, 0x248, 0x24c, 512
	file, err := os.Open(kernel)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header := make([]byte, payloadLength+4)
	if n, _ := file.ReadAt(header, 0); n < len(header) || string(header[magic:magic+4]) != "HdrS" {
		return nil, nil
	}
	start := (int64(header[setupSectors])+1)*sector + int64(binary.LittleEndian.Uint32(header[payloadOffset:]))
	length := int64(binary.LittleEndian.Uint32(header[payloadLength:]))
	if first := make([]byte, 1); length > 4 {
		// The unpacked size follows each format but gzip, whose own trailer holds it.
		if _, err := file.ReadAt(first, start); err == nil && first[0] != gzipMagic[0] {
			length -= 4
		}
	}
	return io.ReadAll(io.NewSectionReader(file, start, length))
}

// hasPVHEntry reports whether a kernel has the ELF note by which QEMU enters it.
func hasPVHEntry(kernel []byte) bool {
	const pvhNote = "\x12\x00\x00\x00Xen\x00" // type XEN_ELFNOTE_PHYS32_ENTRY, then the owner
	file, err := elf.NewFile(bytes.NewReader(kernel))
	if err != nil {
		return false
	}
	for _, segment := range file.Progs {
		if segment.Type != elf.PT_NOTE {
			continue
		}
		if notes, err := io.ReadAll(segment.Open()); err == nil && bytes.Contains(notes, []byte(pvhNote)) {
			return true
		}
	}
	return false
}

const gzipMagic = "\x1f\x8b"

// Go's xz readers lack the branch filters that kernels are packed with.
var unpackers = map[string][]string{
	gzipMagic:          {"gzip", "-dc"},
	"\xfd7zXZ\x00":     {"xz", "-dc"},
	"\x28\xb5\x2f\xfd": {"zstd", "-dc"},
}

func unpackerFor(data []byte) []string {
	for magic, command := range unpackers {
		if bytes.HasPrefix(data, []byte(magic)) {
			return command
		}
	}
	return nil
}

// unpack returns data as it is unless it is compressed.
func unpack(ctx context.Context, data []byte) ([]byte, error) {
	unpacker := unpackerFor(data)
	if unpacker == nil {
		return data, nil
	}
	out, err := process.Command{Args: unpacker, Stdin: bytes.NewReader(data)}.Output(ctx)
	return []byte(out), err
}
