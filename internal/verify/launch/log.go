package launch

import (
	"bytes"
	"io"
	"sync"
)

const (
	// maxLogBytes keeps a job that prints without end from filling the disk.
	maxLogBytes = 256 << 20
	// maxLineBytes is where a longer line is cut in two.
	maxLineBytes = 8 << 10
)

// lineWriter logs a job's output and hands it on line by line.
type lineWriter struct {
	log  io.Writer
	each func(number int, line string)

	mutex         sync.Mutex
	partial       []byte
	lines, logged int
	// err is the first failure to write the log.
	err error
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for piece := range bytes.Lines(data) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) >= maxLineBytes {
			w.endLine()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.partial) > 0 {
		w.endLine()
	}
}

func (w *lineWriter) endLine() {
	line := string(bytes.TrimRight(w.partial, "\r\n"))
	w.partial = w.partial[:0]
	if w.logged < maxLogBytes {
		w.comment(line)
		if w.logged >= maxLogBytes {
			w.comment("# the log is full; further output is left out")
		}
	}
	w.each(w.lines, line)
}

// comment writes a line to the log alone.
func (w *lineWriter) comment(line string) {
	n, err := io.WriteString(w.log, line+"\n")
	w.lines++
	w.logged += n
	if w.err == nil {
		w.err = err
	}
}
