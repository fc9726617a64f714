package download

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const lineInterval = 5 * time.Second

// newMeter shows the bytes written to it: as a bar on a terminal, and
// otherwise as a line now and then. A negative size is unknown.
func newMeter(w io.Writer, name string, size int64) io.WriteCloser {
	if w == nil {
		w = io.Discard
	}
	if file, ok := w.(*os.File); ok && size > 0 && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return barMeter{progressbar.NewOptions64(size,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(name),
			progressbar.OptionShowBytes(true),
			progressbar.OptionUseIECUnits(true),
			progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond))}
	}
	return &lineMeter{w: w, name: name, size: size, last: time.Now()}
}

type barMeter struct{ bar *progressbar.ProgressBar }

// Write never fails: a bar that cannot be drawn must not end a download.
func (m barMeter) Write(p []byte) (int, error) {
	_ = m.bar.Add(len(p))
	return len(p), nil
}

func (m barMeter) Close() error { return m.bar.Clear() }

type lineMeter struct {
	w          io.Writer
	name       string
	size, done int64
	last       time.Time
}

func (m *lineMeter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if time.Since(m.last) >= lineInterval {
		m.last = time.Now()
		total := "so far"
		if m.size > 0 {
			total = "of " + mebibytes(m.size)
		}
		fmt.Fprintf(m.w, "%s: %s %s\n", m.name, mebibytes(m.done), total)
	}
	return len(p), nil
}

func (*lineMeter) Close() error { return nil }

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }
