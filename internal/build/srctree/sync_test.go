package srctree

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
)

func TestSyncTouchesOnlyWhatDiffersAndGoesBack(t *testing.T) {
	tarball := map[string]string{"file": "1", "directory/inner": "2", "kept": "3"}
	tree := fill(t, tarball)
	swap := Edits{
		"file": {Deleted: true}, "file/inner": {Content: []byte("4"), Mode: 0o644},
		"directory/inner": {Deleted: true}, "directory": {Content: []byte("5"), Mode: 0o644},
		"kept": {Content: []byte("3"), Mode: 0o644},
	}
	swapped, all := map[string]string{"file/inner": "4", "directory": "5", "kept": "3"}, []string{"directory", "directory/inner", "file", "file/inner"}
	for i, step := range []struct {
		edits   Edits
		want    map[string]string
		touched []string
	}{{swap, swapped, all}, {swap, swapped, nil}, {Edits{}, tarball, all}} {
		touched, err := Open(filepath.Dir(tree.Dir)).Sync(step.edits)
		if slices.Sort(touched); err != nil || !slices.Equal(touched, step.touched) {
			t.Fatalf("step %d touched %q: %v", i, touched, err)
		}
		got := map[string]string{}
		err = fsutil.Walk(tree.Dir, func(rel string, _ fs.DirEntry) error {
			text, err := os.ReadFile(filepath.Join(tree.Dir, rel))
			got[rel] = string(text)
			return err
		})
		if err != nil || !maps.Equal(got, step.want) {
			t.Fatalf("after step %d the tree holds %v: %v", i, got, err)
		}
	}
}
