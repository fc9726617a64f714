package matrix

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// labelled writes whole lines under a label, so that jobs can share a terminal.
type labelled struct {
	to    io.Writer
	label string

	mu         sync.Mutex
	rest, last []byte
}

func (l *labelled) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.rest = append(l.rest, p...); ; {
		line, rest, whole := bytes.Cut(l.rest, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		fmt.Fprintf(l.to, "%s%s\n", l.label, line)
		l.last, l.rest = line, rest
	}
}

func (l *labelled) lastLine() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.last)
}
