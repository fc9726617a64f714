package postmortem

import (
	"bytes"
	"debug/elf"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	noteStatus = 1
	noteAuxv   = 6
	noteFiles  = 0x46494c45
	// auxHeaders is AT_PHDR.
	auxHeaders = 3
	// auxProgramName is AT_EXECFN, which points just past the environment.
	auxProgramName = 31

	maxNoteBytes        = 16 << 20
	maxEnvironmentBytes = 1 << 20
	maxPathBytes        = 4096
)

// core is what a core file says of its process. The paths are its host's.
type core struct {
	machine   elf.Machine
	program   string
	headersAt uint64
	// signal is the one that ended it, if one did.
	signal string
	// files are those that it had mapped. An emulator's cores list none.
	files       []string
	environment []byte
}

var errTruncated = errors.New("it is cut short, by ulimit -c, a full disk or the launcher's killing the rank")

func readCore(path string) (core, error) {
	source, err := os.Open(path)
	if err != nil {
		return core{}, err
	}
	defer source.Close()
	file, err := elf.NewFile(source)
	if err != nil {
		return core{}, errTruncated
	}
	c := core{machine: file.Machine}
	var nameAt uint64
	for kind, body := range notes(file) {
		switch kind {
		case noteAuxv:
			for pair := range slices.Chunk(words(file, body), 2) {
				if len(pair) == 2 && pair[0] == auxProgramName {
					nameAt = pair[1]
				} else if len(pair) == 2 && pair[0] == auxHeaders {
					c.headersAt = pair[1]
				}
			}
		case noteStatus:
			c.signal = signalIn(file, body)
		case noteFiles:
			c.files = mappedFiles(file, body)
		}
	}
	for _, p := range file.Progs {
		if at := nameAt - p.Vaddr; p.Type == elf.PT_LOAD && nameAt >= p.Vaddr && at < p.Filesz {
			before := min(at, maxEnvironmentBytes)
			text, _ := io.ReadAll(io.NewSectionReader(p, int64(at-before), int64(before+maxPathBytes)))
			if name, _, whole := bytes.Cut(text[min(int(before), len(text)):], []byte{0}); whole && len(name) > 0 {
				c.program, c.environment = string(name), text[:before]
				return c, nil
			}
		}
	}
	return c, errTruncated
}

// signalIn reads pr_cursig, which follows three ints on every architecture.
func signalIn(file *elf.File, status []byte) string {
	const at = 12
	if len(status) < at+2 {
		return ""
	}
	number := file.ByteOrder.Uint16(status[at:])
	// These took their numbers from older systems.
	if slices.Contains([]elf.Machine{elf.EM_MIPS, elf.EM_SPARC, elf.EM_SPARCV9, elf.EM_ALPHA, elf.EM_PARISC}, file.Machine) && number == 10 {
		return "SIGBUS"
	}
	return unix.SignalName(syscall.Signal(number))
}

// notes keeps the first of each kind, which is that of the thread that got the signal.
func notes(file *elf.File) map[uint32][]byte {
	found := map[uint32][]byte{}
	for _, p := range file.Progs {
		if p.Type != elf.PT_NOTE {
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(p.Open(), maxNoteBytes))
		for len(data) >= 12 {
			name, size := uint64(file.ByteOrder.Uint32(data)), uint64(file.ByteOrder.Uint32(data[4:]))
			start := 12 + (name+3)&^3
			if start+size > uint64(len(data)) {
				break
			}
			if kind := file.ByteOrder.Uint32(data[8:]); found[kind] == nil {
				found[kind] = data[start : start+size]
			}
			data = data[min(start+(size+3)&^3, uint64(len(data))):]
		}
	}
	return found
}

func wordBytes(file *elf.File) int { return 4 * int(file.Class) }

func words(file *elf.File, data []byte) []uint64 {
	var values []uint64
	for size := wordBytes(file); len(data) >= size; data = data[size:] {
		if file.Class == elf.ELFCLASS32 {
			values = append(values, uint64(file.ByteOrder.Uint32(data)))
		} else {
			values = append(values, file.ByteOrder.Uint64(data))
		}
	}
	return values
}

// mappedFiles reads NT_FILE: a count, the page size, three words for each mapping, and then their names.
func mappedFiles(file *elf.File, body []byte) []string {
	values := words(file, body)
	if len(values) < 2 || values[0] > uint64(len(values)-2)/3 {
		return nil
	}
	names := strings.Split(string(body[(2+3*int(values[0]))*wordBytes(file):]), "\x00")
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, "/") })
}

// rank reads the first of the variables that the process started with.
func (c core) rank(variables []string) (rank int, known bool) {
	for _, name := range variables {
		// The last, as the stack below the environment may hold copies of others' text.
		key := []byte("\x00" + name + "=")
		if i := bytes.LastIndex(c.environment, key); i >= 0 {
			value, _, _ := bytes.Cut(c.environment[i+len(key):], []byte{0})
			if rank, err := strconv.Atoi(string(value)); err == nil && rank >= 0 {
				return rank, true
			}
		}
	}
	return 0, false
}
