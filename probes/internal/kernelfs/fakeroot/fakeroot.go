// Package fakeroot makes the /proc and /sys of another machine, for tests.
package fakeroot

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/mpiport/mpiport/probes/internal/kernelfs"
)

// New holds the files, by path and contents.
func New(t testing.TB, files map[string]string) kernelfs.Root {
	t.Helper()
	tree := fstest.MapFS{}
	for path, text := range files {
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return kernelfs.Root(dir)
}
