package worktree

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/build/srctree"
)

// unsavedWork is an editor's copy of what has not been written yet, or the user's own commits.
var unsavedWork = regexp.MustCompile(`(^|/)(#[^/]*#|\.[^/]*\.sw[a-p]|\.git/HEAD)$`)

// isIgnored reports whether a new file looks like an editor's or a build's.
func (t *Tree) isIgnored(name string) bool {
	base := path.Base(name)
	if srctree.IsLeftover(name) {
		return true
	}
	has := func(root, name string) bool { _, err := os.Lstat(filepath.Join(root, name)); return err == nil }
	if stem, isRules := strings.CutSuffix(name, ".d"); isRules && has(t.Dir(), stem+".o") {
		return true
	}
	configured := false
	for dir := name; dir != "."; {
		if dir = path.Dir(dir); has(t.Dir(), path.Join(dir, "config.log")) {
			if configured = true; !has(t.original(), dir) {
				return true // a directory made to build in
			}
		}
	}
	return configured && (base == "config.h" || has(t.Dir(), name+".in")) || isCompiled(filepath.Join(t.Dir(), name))
}

func isCompiled(file string) bool {
	if isSpecial(file) {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	magic, _ := io.ReadAll(io.LimitReader(f, 4)) // a directory has none
	return string(magic) == "\x7fELF"
}
