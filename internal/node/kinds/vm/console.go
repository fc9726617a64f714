package vm

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
)

const (
	consoleBytes = 64 << 10
	// consoleLines is enough for a panic's first line to outlast its backtrace.
	consoleLines = 60
)

// console keeps the end of what the guest's serial port and QEMU print.
type console struct {
	mutex sync.Mutex
	end   []byte
}

func (c *console) Write(data []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.end = append(c.end, data...)
	c.end = c.end[max(0, len(c.end)-consoleBytes):]
	return len(data), nil
}

func (c *console) showsPanic() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return bytes.Contains(c.end, []byte("Kernel panic - "))
}

func (c *console) report() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if lines := lastLines(string(c.end), consoleLines); lines != "" {
		return "the end of its console:\n" + lines
	}
	return "its console is empty"
}

// lastLines indents the last lines that are not blank. It drops control
// characters, with which firmware would clear the user's terminal.
func lastLines(text string, count int) string {
	printable := func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.Map(printable, line); strings.TrimSpace(line) != "" {
			lines = append(lines, "    "+line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
