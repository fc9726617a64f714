package postmortem

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// restoreHeaders adds the program's first page to a core that lacks it, as QEMU's do.
// Without that page gdb does not believe where the program was loaded, and names no frame.
func restoreHeaders(path, program string, headersAt uint64) error {
	const pageBytes = 4096
	core, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer core.Close()
	file, err := elf.NewFile(core)
	if err != nil {
		return err
	}
	for i, p := range file.Progs {
		if p.Type != elf.PT_LOAD || p.Filesz > 0 || headersAt < p.Vaddr || headersAt-p.Vaddr >= pageBytes {
			continue
		}
		source, err := os.Open(program)
		if err != nil {
			return err
		}
		defer source.Close()
		end, err := core.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		size, err := io.Copy(core, io.LimitReader(source, pageBytes))
		if err != nil {
			return err
		}
		if file.Class == elf.ELFCLASS32 {
			return patchSegment(core, file.ByteOrder, func(h elf.Header32) int64 { return int64(h.Phoff) + int64(i)*int64(h.Phentsize) },
				func(p *elf.Prog32) { p.Off, p.Filesz = uint32(end), uint32(size) })
		}
		return patchSegment(core, file.ByteOrder, func(h elf.Header64) int64 { return int64(h.Phoff) + int64(i)*int64(h.Phentsize) },
			func(p *elf.Prog64) { p.Off, p.Filesz = uint64(end), uint64(size) })
	}
	return nil
}

func patchSegment[Header, Segment any](core *os.File, order binary.ByteOrder, place func(Header) int64, change func(*Segment)) error {
	var header Header
	var segment Segment
	read := func(at int64, into any) error {
		return binary.Read(io.NewSectionReader(core, at, int64(binary.Size(into))), order, into)
	}
	if err := errors.Join(read(0, &header), read(place(header), &segment)); err != nil {
		return err
	}
	change(&segment)
	return binary.Write(io.NewOffsetWriter(core, place(header)), order, segment)
}
