package upstream

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/verify/launch"
)

// schema is the version of all that is kept in a Dir. What has another is void.
const schema = 1

const stampName = "mpiport-stamp.json"

// stampFile says what a kept directory was made from.
type stampFile struct {
	Schema int    `json:"schema"`
	Key    string `json:"key"`
}

func stamp(dir string, made inputs.Set) error {
	return fsutil.WriteJSON(filepath.Join(dir, stampName), stampFile{schema, made.Hash()})
}

func isStamped(dir string, made inputs.Set) bool {
	found, err := fsutil.ReadJSON[stampFile](filepath.Join(dir, stampName))
	return err == nil && found == stampFile{schema, made.Hash()}
}

// installFiles changes with the install's library, plug-ins, launcher and settings.
// A distribution's package shares its directories, so there only the first and the third count.
func installFiles(bed *launch.Testbed) []string {
	var text []byte
	describe := func(file string) {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			text = fmt.Appendln(text, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	describe(filepath.Join(bed.Prefix, bed.Parts.Library))
	describe(filepath.Join(bed.Prefix, bed.Parts.Launcher))
	if !bed.Parts.System {
		for _, dir := range []string{bed.LibraryDir(), filepath.Join(bed.Prefix, "etc")} {
			// Not every install has settings.
			_ = fsutil.Walk(dir, func(rel string, _ fs.DirEntry) error {
				describe(filepath.Join(dir, rel))
				return nil
			})
		}
	}
	return []string{inputs.Digest(text)}
}
