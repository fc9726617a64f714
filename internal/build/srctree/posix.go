package srctree

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"regexp"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/patch"
)

// Under dash a configure script runs on past these two bashisms, with other
// answers: Open MPI 4.1.4 loses its AVX reductions and its memory hooks.
var (
	doubleEquals = regexp.MustCompile(`((?:\btest|\s-[ao]) +(?:"[^"]*"|[^\s"]+) )== `)
	plusEquals   = regexp.MustCompile(`^(\s*)([A-Za-z_]\w*)\+="`)
)

// MakePOSIX adds to edits each configure script rewritten for a shell that is not bash.
func (t *Tree) MakePOSIX(edits Edits) error {
	scripts := map[string]bool{}
	for name := range t.journal.Saved {
		if filepath.Base(name) == "configure" {
			scripts[name] = true
		}
	}
	err := fsutil.Walk(t.Dir, func(rel string, entry fs.DirEntry) error {
		if entry.Name() == "configure" && entry.Type().IsRegular() {
			scripts[rel] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	for name := range scripts {
		script, edited := edits[name]
		if !edited {
			if script, err = t.Original(name); err != nil {
				return err
			}
		}
		if respelled, changed := replaceBashisms(script.Content); changed {
			edits[name] = patch.Change{Content: respelled, Mode: script.Mode}
		}
	}
	return nil
}

func replaceBashisms(script []byte) (respelled []byte, changed bool) {
	respelled = make([]byte, 0, len(script))
	for line := range bytes.Lines(script) {
		if bytes.Contains(line, []byte(" == ")) || bytes.Contains(line, []byte(`+="`)) {
			line = plusEquals.ReplaceAll(doubleEquals.ReplaceAll(line, []byte("${1}= ")), []byte(`${1}${2}="$${${2}}`))
		}
		respelled = append(respelled, line...)
	}
	return respelled, !bytes.Equal(respelled, script)
}
