package agent

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// holeBytes is the shortest run of zeros that is not sent.
	holeBytes = 16 << 10
	// dumpTimeout bounds the wait for the kernel or an emulator to write a core.
	dumpTimeout = time.Minute
)

var errOverBudget = errors.New("it is past the limit on cores")

// examiner answers one query.
type examiner struct {
	send    func(tag byte, body []byte)
	scratch string
	// living are the job's processes on this host.
	living []int
	left   CoreRequest
	report CoreReport
}

func (r *reaper) query(p *process, question query) {
	e := &examiner{scratch: r.scratch, living: slices.Concat(r.descendants.rescan(), r.markedProcesses()), send: func(tag byte, body []byte) {
		r.out.send(frame{kind: kindStdout, item: p.item, data: append([]byte{tag}, body...)})
	}}
	e.report.LoaderPrefix = r.getenv("QEMU_LD_PREFIX")
	if question.Freeze {
		signalAll(e.living, syscall.SIGSTOP)
	}
	p.output.Go(func() {
		if err := e.answer(question); err != nil {
			e.send(tagError, []byte(err.Error()))
		}
	})
	r.ended(p, Exit{})
}

func (e *examiner) answer(question query) error {
	switch {
	case question.Cores != nil:
		e.left = *question.Cores
		e.sendCores()
		e.send(tagValue, encode(e.report))
	case question.Fetch != "":
		e.left = CoreRequest{MaxCores: 1, MaxBytes: maxCoreBytes}
		return e.sendFile(question.Fetch, false)
	case question.Stamps != nil:
		stamps := map[string]string{}
		for _, path := range question.Stamps {
			stamps[path] = Stamp(path)
		}
		e.send(tagValue, encode(stamps))
	}
	return nil
}

func (e *examiner) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.report.Notes, note) {
		e.report.Notes = append(e.report.Notes, note)
	}
}

// sendCores sends those of ranks that crashed, and then those of the living.
func (e *examiner) sendCores() {
	e.report.NoCoreReason = noCoreReason()
	waitUntil(func() bool {
		return !slices.ContainsFunc(e.living, func(pid int) bool { return statusOf(pid, "CoreDumping") == "1" })
	})
	e.sendCoreFiles(false)
	for _, pid := range e.living {
		runs, emulated := runsOneOf(pid, e.left.Programs)
		if !runs {
			continue
		}
		if emulated {
			// The kernel would show us the emulator, which writes its program's core itself.
			e.report.NoCoreReason = ""
			e.makeDump(pid)
			continue
		}
		switch err := e.sendCore(true, func(w io.WriterAt) (int64, error) { return snapshot(pid, w) }); {
		case errors.Is(err, errOverBudget):
			e.note("a rank's core was left out: %v", err)
		case err != nil && e.report.NoCoreReason != "":
			e.note("cannot attach to a rank (%v), and %s", err, e.report.NoCoreReason)
		case err != nil:
			e.makeDump(pid)
		}
	}
}

// makeDump ends a frozen process with a signal that MPI libraries do not handle, and sends its core.
func (e *examiner) makeDump(pid int) {
	if e.left.MaxCores <= 0 {
		e.note("a rank's core was left out: %v", errOverBudget)
		return
	}
	_ = syscall.Tgkill(pid, pid, syscall.SIGTRAP)
	_ = syscall.Kill(pid, syscall.SIGCONT)
	waitUntil(func() bool {
		state := statusOf(pid, "State")
		return state == "" || state[0] == 'Z' && statusOf(pid, "Threads") == "1"
	})
	if e.sendCoreFiles(true) == 0 {
		e.note("a rank could not be attached to, and left no core when it was told to")
	}
}

func (e *examiner) sendCoreFiles(live bool) (found int) {
	var paths []string
	_ = filepath.WalkDir(e.scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && isCore(path) {
			paths = append(paths, path)
		}
		return nil
	})
	// Beside its program's core, QEMU may leave a large one of its own.
	ofGuest := func(path string) bool { return strings.HasPrefix(filepath.Base(path), "qemu_") }
	emulated := slices.ContainsFunc(paths, ofGuest)
	for _, path := range paths {
		if !emulated || ofGuest(path) {
			if err := e.sendFile(path, live); err != nil {
				e.note("a rank's core was left out: %v", err)
			}
		}
		_ = os.Remove(path) // It would be sent again.
	}
	return len(paths)
}

func (e *examiner) sendFile(path string, live bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return errOverBudget
	}
	return e.sendCore(live, func(w io.WriterAt) (int64, error) { return io.Copy(io.NewOffsetWriter(w, 0), file) })
}

func (e *examiner) sendCore(live bool, write func(io.WriterAt) (size int64, err error)) error {
	if e.left.MaxCores <= 0 {
		return errOverBudget
	}
	e.send(tagBegin, nil)
	size, err := write(e)
	if err == nil {
		e.left.MaxCores--
		e.send(tagEnd, encode(Core{Size: size, Live: live}))
	}
	return err
}

var hole [holeBytes]byte

// WriteAt sends part of the current file, without its holes.
func (e *examiner) WriteAt(data []byte, offset int64) (int, error) {
	for piece := range slices.Chunk(data, holeBytes) {
		if !bytes.Equal(piece, hole[:len(piece)]) {
			if e.left.MaxBytes -= int64(len(piece)); e.left.MaxBytes < 0 {
				return 0, errOverBudget
			}
			e.send(tagData, append(binary.BigEndian.AppendUint64(nil, uint64(offset)), piece...))
		}
		offset += int64(len(piece))
	}
	return len(data), nil
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// runsOneOf goes by the file that a process runs, which for an emulator is its first argument.
func runsOneOf(pid int, programs []string) (runs, emulated bool) {
	path := procFile(pid, "exe")
	if target, _ := os.Readlink(path); strings.Contains(target, "qemu-") {
		line, _ := os.ReadFile(procFile(pid, "cmdline"))
		if words := splitWords(line); len(words) > 1 && slices.Contains(programs, words[1]) {
			return true, true
		}
	}
	running, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(programs, func(program string) bool {
		info, err := os.Stat(program)
		return err == nil && os.SameFile(info, running)
	}), false
}

// statusOf is empty for a process that has gone.
func statusOf(pid int, key string) string {
	status, _ := os.ReadFile(procFile(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func waitUntil(done func() bool) {
	for start := time.Now(); !done() && time.Since(start) < dumpTimeout; {
		time.Sleep(10 * time.Millisecond)
	}
}
