package build

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/result"
)

var privateLibs = regexp.MustCompile(`(?m)^Libs\.private:(.*)`)

// addMissingLinks gives the linker, in dir, the development links that a library's pkg-config file calls for and that are
// not installed. A stack may link all that pkg-config --static names, while the package brings only run-time files.
// It returns whether there were any.
func addMissingLinks(libraries []result.Library, dir string) (added bool, err error) {
	if err := os.RemoveAll(dir); err != nil {
		return false, err
	}
	for _, library := range libraries {
		home := filepath.Dir(library.File)
		stem, _, _ := strings.Cut(filepath.Base(library.File), ".so")
		text, _ := os.ReadFile(filepath.Join(home, "pkgconfig", stem+".pc")) // not every library has one
		match := privateLibs.FindSubmatch(text)
		if match == nil {
			continue
		}
		for _, word := range strings.Fields(string(match[1])) {
			name, isLibrary := strings.CutPrefix(word, "-l")
			link := "lib" + name + ".so"
			files, _ := filepath.Glob(filepath.Join(home, link+"*"))
			if !isLibrary || len(files) == 0 || filepath.Base(files[0]) == link || fsutil.Exists(filepath.Join(home, "lib"+name+".a")) {
				continue
			}
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return false, err
			}
			if err := os.Symlink(files[0], filepath.Join(dir, link)); err != nil && !os.IsExist(err) {
				return false, err
			}
			added = true
		}
	}
	return added, nil
}
