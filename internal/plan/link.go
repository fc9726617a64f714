package plan

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// loaderDir is where the dynamic loader looks unasked.
var loaderDir = regexp.MustCompile(`^(/usr)?/lib(32|64)?(/[\w]+-linux-[\w]+)?$`)

// runPaths lets the install find the modules' and the options' libraries where nobody has set LD_LIBRARY_PATH.
func (p *Plan) runPaths() (flags []string) {
	var dirs []string
	for _, library := range p.Libraries {
		if filepath.IsAbs(p.Options[library.Option]) {
			dirs = append(dirs, filepath.Dir(library.File))
		}
	}
	if !p.Toolchain.Cross {
		dirs = append(dirs, filepath.SplitList(p.Toolchain.Loaded["LD_LIBRARY_PATH"])...)
	}
	for _, dir := range dirs {
		if p.Toolchain.Sysroot != "" {
			dir = strings.TrimPrefix(dir, p.Toolchain.Sysroot)
		}
		if flag := "-Wl,-rpath," + dir; filepath.IsAbs(dir) && !loaderDir.MatchString(dir) && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}
