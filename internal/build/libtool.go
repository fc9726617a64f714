package build

import (
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

//go:embed libtool.sh
var libtoolShortCuts []byte

// speedUpLibtool edits each libtool script that configure generated.
func speedUpLibtool(objects string) error {
	return fsutil.Walk(objects, func(rel string, entry fs.DirEntry) error {
		if entry.Name() != "libtool" || !entry.Type().IsRegular() {
			return nil
		}
		path := filepath.Join(objects, rel)
		script, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		endOfSettings := []byte("\n# ### END LIBTOOL CONFIG\n")
		script = bytes.Replace(script, endOfSettings, append(endOfSettings, libtoolShortCuts...), 1)
		// Libtool links everything again at install, only to take the build tree
		// out of the run paths. Package install rewrites those in any case.
		script = bytes.ReplaceAll(script, []byte(" need_relink=yes\n"), []byte(" need_relink=no\n"))
		return os.WriteFile(path, script, 0o777)
	})
}
