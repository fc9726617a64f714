package agent

import (
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strings"
)

// The parts of ELF that a core needs. Package debug/elf cannot write one, and would double mpiprobe.
const (
	elfTypeOffset = 16
	elfTypeCore   = 4
	segmentLoad   = 1
	segmentNote   = 4

	noteStatus = 1
	noteAuxv   = 6
	noteFiles  = 0x46494c45
	// notePointerMasks tells a debugger which bits of an aarch64 return address are a signature.
	notePointerMasks = 0x406
)

var native = binary.NativeEndian

// coreFile lays out a core of a process of this machine, of either word size.
type coreFile struct {
	// program is the ELF header of its program.
	program [64]byte
	word    int
	notes   []byte
}

func newCoreFile(program string) (*coreFile, error) {
	file, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	c := &coreFile{}
	_, err = io.ReadFull(file, c.program[:])
	c.word = 4 * int(c.program[4])
	return c, err
}

func (c *coreFile) appendWords(data []byte, values ...uint64) []byte {
	for _, value := range values {
		if c.word == 4 {
			data = native.AppendUint32(data, uint32(value))
		} else {
			data = native.AppendUint64(data, value)
		}
	}
	return data
}

func padded(data []byte, unit int) []byte {
	return append(data, make([]byte, (unit-len(data)%unit)%unit)...)
}

func (c *coreFile) addNote(owner string, kind uint32, body []byte) {
	for _, field := range []uint32{uint32(len(owner) + 1), uint32(len(body)), kind} {
		c.notes = native.AppendUint32(c.notes, field)
	}
	c.notes = padded(append(padded(append(c.notes, owner+"\x00"...), 4), body...), 4)
}

// addThread writes struct elf_prstatus, which differs between architectures only in its words and its registers.
func (c *coreFile) addThread(t thread) {
	const signalBytes, idBytes = 16, 16
	status := make([]byte, signalBytes+2*c.word+idBytes+8*c.word)
	native.PutUint32(status[signalBytes+2*c.word:], uint32(t.id))
	c.addNote("CORE", noteStatus, c.appendWords(append(status, t.registers[noteStatus]...), 0))
	if masks := t.registers[notePointerMasks]; masks != nil {
		c.addNote("LINUX", notePointerMasks, masks)
	}
}

func (c *coreFile) addFiles(regions []region) {
	files := slices.DeleteFunc(slices.Clone(regions), func(r region) bool { return !strings.HasPrefix(r.path, "/") })
	page := uint64(os.Getpagesize())
	body := c.appendWords(nil, uint64(len(files)), page)
	for _, r := range files {
		body = c.appendWords(body, r.start, r.end, r.offset/page)
	}
	for _, r := range files {
		body = append(body, r.path+"\x00"...)
	}
	c.addNote("CORE", noteFiles, body)
}

func (c *coreFile) headerBytes() int  { return 40 + 3*c.word }
func (c *coreFile) segmentBytes() int { return 8 + 6*c.word }

func (c *coreFile) header(segments int) []byte {
	flags := 24 + 3*c.word
	header := slices.Clone(c.program[:24])
	native.PutUint16(header[elfTypeOffset:], elfTypeCore)
	header = append(c.appendWords(header, 0, uint64(c.headerBytes()), 0), c.program[flags:flags+4]...)
	for _, field := range []int{c.headerBytes(), c.segmentBytes(), segments, 0, 0, 0} {
		header = native.AppendUint16(header, uint16(field))
	}
	return header
}

func (c *coreFile) appendSegment(data []byte, kind, flags uint32, offset, address, size uint64) []byte {
	data = native.AppendUint32(data, kind)
	if c.word == 4 {
		return c.appendWords(data, offset, address, 0, size, size, uint64(flags), 4)
	}
	return c.appendWords(native.AppendUint32(data, flags), offset, address, 0, size, size, 4)
}

func (c *coreFile) write(w io.WriterAt, memory io.ReaderAt, regions []region) (int64, error) {
	const readable, writable, executable = 4, 2, 1
	const maxSegments = 0xfffe
	regions = regions[max(len(regions)+1-maxSegments, 0):]
	notesAt := c.headerBytes() + (len(regions)+1)*c.segmentBytes()
	head := c.appendSegment(c.header(len(regions)+1), segmentNote, 0, uint64(notesAt), 0, uint64(len(c.notes)))
	offset := int64((notesAt + len(c.notes) + holeBytes - 1) / holeBytes * holeBytes)
	buffer := make([]byte, chunkBytes)
	for _, r := range regions {
		flags := uint32(readable)
		if r.access[1] == 'w' {
			flags |= writable
		}
		if r.access[2] == 'x' {
			flags |= executable
		}
		head = c.appendSegment(head, segmentLoad, flags, uint64(offset), r.start, r.end-r.start)
		for at := r.start; at < r.end; at += chunkBytes {
			n, _ := memory.ReadAt(buffer[:min(r.end-at, chunkBytes)], int64(at)) // What cannot be read stays a hole.
			if _, err := w.WriteAt(buffer[:n], offset+int64(at-r.start)); err != nil {
				return 0, err
			}
		}
		offset += int64(r.end - r.start)
	}
	_, err := w.WriteAt(append(head, c.notes...), 0)
	return offset, err
}
