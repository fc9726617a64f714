package srctree

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
)

// IsSource reports whether name is a C or C++ source file.
func IsSource(name string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, path.Ext(name))
}

func isCode(name string) bool {
	return IsSource(name) || path.Ext(name) == ".h" || path.Ext(name) == ".hpp"
}

// ConfigureInputs picks the edits, already synced, that could change configure's
// answers. That is all of them but changes within C files that it does not read.
func (t *Tree) ConfigureInputs(edits Edits) (inputs.Set, error) {
	set := inputs.Set{}
	if t.Generated() {
		set["autogen"] = []string{t.Key()}
	}
	var read map[string]bool
	for name, edit := range edits {
		if isCode(name) && t.journal.Saved[name] && !edit.Deleted {
			if read == nil {
				var err error
				if read, err = t.readByConfigure(); err != nil {
					return nil, err
				}
			}
			if !read[name] {
				continue
			}
		}
		set["file "+name] = []string{inputs.Digest(fmt.Appendf(nil, "%v %o %s", edit.Deleted, edit.Mode&0o100, edit.Content))}
	}
	return set, nil
}

// Added lists the files that edits create. One may hide another on the include path.
func (t *Tree) Added(edits Edits) []string {
	var added []string
	for name := range edits {
		if !t.journal.Saved[name] {
			added = append(added, name)
		}
	}
	slices.Sort(added)
	return added
}

// readByConfigure finds the C files that any configure script names, and those
// that it includes through them. It errs towards too many.
func (t *Tree) readByConfigure() (map[string]bool, error) {
	var queue []string
	byBase := map[string][]string{}
	err := fsutil.Walk(t.Dir, func(rel string, entry fs.DirEntry) error {
		if isCode(rel) {
			byBase[entry.Name()] = append(byBase[entry.Name()], rel)
		} else if entry.Name() == "configure" {
			queue = append(queue, rel)
		}
		return nil
	})
	read, followed := map[string]bool{}, map[string]bool{}
	for ; err == nil && len(queue) > 0; queue = queue[1:] {
		text, _ := os.ReadFile(filepath.Join(t.Dir, queue[0])) // a dangling link names nothing
		for line := range bytes.Lines(text) {
			includes := isInclude(line)
			if !includes && (isCode(queue[0]) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#"))) {
				continue
			}
			for _, mention := range mentions(line) {
				for _, file := range byBase[path.Base(mention)] {
					if !strings.HasSuffix("/"+file, "/"+mention) {
						continue
					}
					read[file] = true
					if includes && !followed[file] {
						followed[file], queue = true, append(queue, file)
					}
				}
			}
		}
	}
	return read, err
}

// Included reports whether any file of the tree includes one of these source files.
func (t *Tree) Included(sources []string) (included bool) {
	err := fsutil.Walk(t.Dir, func(rel string, _ fs.DirEntry) error {
		if !isCode(rel) {
			return nil
		}
		text, _ := os.ReadFile(filepath.Join(t.Dir, rel)) // a dangling link includes nothing
		for line := range bytes.Lines(text) {
			if isInclude(line) && slices.ContainsFunc(sources, func(name string) bool { return bytes.Contains(line, []byte(path.Base(name))) }) {
				included = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return included || err != nil
}

func isInclude(line []byte) bool {
	_, after, found := bytes.Cut(line, []byte("#"))
	return found && bytes.HasPrefix(bytes.TrimLeft(after, " \t"), []byte("include"))
}

// mentions returns the C files that a line names, each as the tail of its path
// that is spelled out: "$srcdir/../sys/a.h" gives "sys/a.h".
func mentions(line []byte) []string {
	if !bytes.Contains(line, []byte(".c")) && !bytes.Contains(line, []byte(".h")) {
		return nil
	}
	var found []string
	for word := range strings.FieldsFuncSeq(string(line), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`<>()[]=:;,|&\\", r) }) {
		if !isCode(word) {
			continue
		}
		parts := strings.Split(word, "/")
		start := len(parts) - 1
		for start > 0 && strings.Trim(parts[start-1], ".") != "" && !strings.ContainsAny(parts[start-1], "$*}") {
			start--
		}
		found = append(found, path.Join(parts[start:]...))
	}
	return found
}
