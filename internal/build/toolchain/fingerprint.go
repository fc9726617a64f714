package toolchain

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/process"
)

const anyDepth = -1

// fingerprint gathers the names, sizes and times of files. What cannot be read, a compiler cannot read either.
type fingerprint struct {
	lines bytes.Buffer
	seen  map[string]bool
}

func (f *fingerprint) digest() string { return inputs.Digest(f.lines.Bytes()) }

func (f *fingerprint) text(texts ...string) { fmt.Fprintf(&f.lines, "%q\n", texts) }

func (f *fingerprint) file(path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		fmt.Fprintln(&f.lines, path, info.Size(), info.ModTime().UnixNano())
	}
}

func (f *fingerprint) program(env process.Env, name string) {
	if path, err := env.LookPath(name); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			f.file(path)
		}
	}
}

// enter resolves a directory, and reports whether it exists and is new to f.
func (f *fingerprint) enter(dir string) (string, bool) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || f.seen[dir] {
		return "", false
	}
	if f.seen == nil {
		f.seen = map[string]bool{}
	}
	f.seen[dir] = true
	return dir, true
}

func (f *fingerprint) tree(dir string, depth int, wanted func(name string) bool) {
	if depth == 0 {
		return
	}
	dir, ok := f.enter(dir)
	if !ok {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() || entry.Type() == fs.ModeSymlink && isDir(path) {
			f.tree(path, depth-1, wanted)
		} else if wanted(entry.Name()) {
			f.file(path)
		}
	}
}

// libraries notes what a link could pick from dir.
func (f *fingerprint) libraries(dir string) {
	dir, ok := f.enter(dir)
	if !ok {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if slices.Contains([]string{".so", ".a", ".o", ".pc"}, filepath.Ext(entry.Name())) {
			f.file(filepath.Join(dir, entry.Name()))
		}
	}
	f.libraries(filepath.Join(dir, "pkgconfig"))
}

// named notes a path from a flag: a file, a library's prefix, or a directory of headers or libraries.
func (f *fingerprint) named(path string, libraries *fingerprint) {
	f.file(path)
	for _, dir := range []string{"", "lib", "lib64"} {
		libraries.libraries(filepath.Join(path, dir))
	}
	// The path may be any directory, such as /var, so one that is not known to hold headers is not searched deeply.
	depth := 3
	if include := filepath.Join(path, "include"); isDir(include) {
		path = include
	}
	if filepath.Base(path) == "include" {
		depth = anyDepth
	}
	f.tree(path, depth, func(name string) bool { return slices.Contains([]string{".h", ".hpp"}, filepath.Ext(name)) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
