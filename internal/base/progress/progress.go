// Package progress tells a person what is under way, and for how long.
package progress

import (
	"fmt"
	"io"
	"time"
)

// heartbeat is how often a long step says that it is still running.
const heartbeat = 30 * time.Second

// Reporter writes one cell's lines. Each line is a single Write, so cells may share a file.
type Reporter struct {
	out   io.Writer
	title string
	start time.Time
}

// New starts a cell's clock.
func New(out io.Writer, title string) *Reporter { return &Reporter{out, title, time.Now()} }

// For is the reporter of a part of the work.
func (r *Reporter) For(part string) *Reporter {
	return &Reporter{r.out, r.title + ", " + part, r.start}
}

// Say writes a line.
func (r *Reporter) Say(format string, args ...any) {
	fmt.Fprintf(r.out, "[%s %s] %s\n", r.title, Clock(time.Since(r.start)), fmt.Sprintf(format, args...))
}

// Step runs work, and returns how long it took.
func (r *Reporter) Step(name string, work func() error) (time.Duration, error) {
	r.Say("%s", name)
	start, done := time.Now(), make(chan error)
	go func() { done <- work() }()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.Say("%s, %s so far", name, Clock(time.Since(start)))
		case err := <-done:
			return time.Since(start), err
		}
	}
}

// Clock formats a duration as minutes and seconds.
func Clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
