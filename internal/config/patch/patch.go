// Package patch reads patch files and applies them in memory.
package patch

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/textfile"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/version"
)

// MaxBytes bounds the size of a patch file.
const MaxBytes = 8 << 20

// Patch is a unified diff with the header that explains it.
type Patch struct {
	Name, File    string
	Why, Upstream string
	Versions      version.Range
	// SHA256 is the sum of the text without a BOM and with LF line ends.
	SHA256 string
	// Header and Diff are that text's two parts.
	Header, Diff string

	// diffs has the names as patch -p1 reads them, where it can. whole has them as -p0 does, if either may be meant.
	diffs, whole []fileDiff
}

// ReadFile reads a patch that is in no catalog. Its name is its absolute path.
func ReadFile(file string) (*Patch, error) {
	name, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return nil, usage.Errorf("%s is a pipe, and a patch is read more than once; save it in a file", file)
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(name, file, data)
}

// Parse reads a patch. The file's name is used in messages only. All its
// errors are usage errors.
func Parse(name, file string, data []byte) (*Patch, error) {
	if len(data) > MaxBytes {
		return nil, usage.Errorf("%s: a patch may be %d MiB at most; split it, or leave generated files out", file, MaxBytes>>20)
	}
	lines := splitLines(string(textfile.Decode(data)))
	p := &Patch{Name: name, File: file}
	p.SHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n")+"\n")))
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\x1b[") }); i >= 0 {
		return nil, p.errorAt(i+1, "the patch holds a terminal's colour codes; make it again with --color=never")
	}
	start := nextDiff(lines, 0)
	if start == len(lines) {
		return nil, p.errorAt(1, "there is no unified diff in it; make one with git diff or diff -u")
	}
	p.Header, p.Diff = strings.Join(lines[:start], "\n")+"\n", strings.Join(lines[start:], "\n")+"\n"
	if err := p.parseHeader(lines[:start]); err != nil {
		return nil, err
	}
	if err := p.parseDiffs(lines); err != nil {
		return nil, err
	}
	return p, nil
}

// splitLines drops line ends, and empty lines at the end of the text. A CR inside a line belongs to the patched source, and stays.
func splitLines(text string) []string {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r")
	}
	return lines
}

func (p *Patch) errorAt(line int, format string, args ...any) error {
	return usage.Errorf("%s:%d: %s", p.File, line, fmt.Sprintf(format, args...))
}
