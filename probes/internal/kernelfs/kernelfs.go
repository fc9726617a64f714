// Package kernelfs reads /proc, /sys and /dev through a root that tests replace.
package kernelfs

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Root is the directory that stands for /.
type Root string

// Host is the running machine.
const Host Root = "/"

// Path is where a file lies under the root.
func (r Root) Path(parts ...string) string {
	return filepath.Join(append([]string{string(r)}, parts...)...)
}

// Text is a file's trimmed contents, or "" where it cannot be read.
func (r Root) Text(parts ...string) string {
	data, _ := os.ReadFile(r.Path(parts...))
	return strings.TrimSpace(string(data))
}

// Number is nil where the file is missing or holds no number.
func (r Root) Number(parts ...string) *int {
	number, err := strconv.Atoi(r.Text(parts...))
	if err != nil {
		return nil
	}
	return &number
}

// List names a directory's entries in order, and none where it cannot be read.
func (r Root) List(parts ...string) []string {
	entries, _ := os.ReadDir(r.Path(parts...))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Field finds the first "name: value" line, as in /proc/cpuinfo and /proc/self/status.
func Field(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
