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
	// dumpPatience bounds the wait for the kernel or an emulator to write a core.
	dumpPatience = time.Minute
)

var errOverBudget = errors.New("it is past the limit on cores")

// inquest answers one inquiry.
type inquest struct {
	send    func(tag byte, body []byte)
	scratch string
	// living are the job's processes on this host.
	living []int
	left   CoreRequest
	report CoreReport
}

func (r *reaper) inquire(p *process, question inquiry) {
	q := &inquest{scratch: r.scratch, living: slices.Concat(r.family.census(), r.outsiders()), send: func(tag byte, body []byte) {
		r.out.send(frame{kind: kindStdout, item: p.item, data: append([]byte{tag}, body...)})
	}}
	if question.Freeze {
		signalAll(q.living, syscall.SIGSTOP)
	}
	p.output.Go(func() {
		if err := q.answer(question); err != nil {
			q.send(tagError, []byte(err.Error()))
		}
	})
	r.ended(p, Exit{})
}

func (q *inquest) answer(question inquiry) error {
	switch {
	case question.Cores != nil:
		q.left = *question.Cores
		q.sendCores()
		q.send(tagValue, encode(q.report))
	case question.Fetch != "":
		q.left = CoreRequest{MaxCores: 1, MaxBytes: maxCoreBytes}
		return q.sendFile(question.Fetch, false)
	case question.Stamps != nil:
		stamps := map[string]string{}
		for _, path := range question.Stamps {
			stamps[path] = Stamp(path)
		}
		q.send(tagValue, encode(stamps))
	}
	return nil
}

func (q *inquest) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(q.report.Notes, note) {
		q.report.Notes = append(q.report.Notes, note)
	}
}

// sendCores sends those of ranks that crashed, and then those of the living.
func (q *inquest) sendCores() {
	q.report.Hindrance, q.report.LoaderPrefix = coreHindrance(), os.Getenv("QEMU_LD_PREFIX")
	waitUntil(func() bool {
		return !slices.ContainsFunc(q.living, func(pid int) bool { return statusOf(pid, "CoreDumping") == "1" })
	})
	q.sendCoreFiles(false)
	for _, pid := range q.living {
		runs, emulated := runsOneOf(pid, q.left.Programs)
		if !runs {
			continue
		}
		if emulated {
			// The kernel would show us the emulator, which writes its program's core itself.
			q.report.Hindrance = ""
			q.makeDump(pid)
			continue
		}
		switch err := q.sendCore(true, func(w io.WriterAt) (int64, error) { return snapshot(pid, w) }); {
		case errors.Is(err, errOverBudget):
			q.note("a rank's core was left out: %v", err)
		case err != nil && q.report.Hindrance != "":
			q.note("cannot attach to a rank (%v), and %s", err, q.report.Hindrance)
		case err != nil:
			q.makeDump(pid)
		}
	}
}

// makeDump ends a frozen process with a signal that MPI libraries do not handle, and sends its core.
func (q *inquest) makeDump(pid int) {
	if q.left.MaxCores <= 0 {
		q.note("a rank's core was left out: %v", errOverBudget)
		return
	}
	_ = syscall.Tgkill(pid, pid, syscall.SIGTRAP)
	_ = syscall.Kill(pid, syscall.SIGCONT)
	waitUntil(func() bool {
		state := statusOf(pid, "State")
		return state == "" || state[0] == 'Z' && statusOf(pid, "Threads") == "1"
	})
	if q.sendCoreFiles(true) == 0 {
		q.note("a rank could not be attached to, and left no core when it was told to")
	}
}

func (q *inquest) sendCoreFiles(live bool) (found int) {
	var paths []string
	_ = filepath.WalkDir(q.scratch, func(path string, entry fs.DirEntry, err error) error {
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
			if err := q.sendFile(path, live); err != nil {
				q.note("a rank's core was left out: %v", err)
			}
		}
		_ = os.Remove(path) // It would be sent again.
	}
	return len(paths)
}

func (q *inquest) sendFile(path string, live bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return errOverBudget
	}
	return q.sendCore(live, func(w io.WriterAt) (int64, error) { return io.Copy(io.NewOffsetWriter(w, 0), file) })
}

func (q *inquest) sendCore(live bool, write func(io.WriterAt) (size int64, err error)) error {
	if q.left.MaxCores <= 0 {
		return errOverBudget
	}
	q.send(tagBegin, nil)
	size, err := write(q)
	if err == nil {
		q.left.MaxCores--
		q.send(tagEnd, encode(Core{Size: size, Live: live}))
	}
	return err
}

var hole [holeBytes]byte

// WriteAt sends part of the current file, without its holes.
func (q *inquest) WriteAt(data []byte, offset int64) (int, error) {
	for piece := range slices.Chunk(data, holeBytes) {
		if !bytes.Equal(piece, hole[:len(piece)]) {
			if q.left.MaxBytes -= int64(len(piece)); q.left.MaxBytes < 0 {
				return 0, errOverBudget
			}
			q.send(tagData, append(binary.BigEndian.AppendUint64(nil, uint64(offset)), piece...))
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
	for start := time.Now(); !done() && time.Since(start) < dumpPatience; {
		time.Sleep(10 * time.Millisecond)
	}
}
