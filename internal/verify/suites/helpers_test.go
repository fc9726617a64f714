package suites

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/dev/testtext"
	"github.com/mpiport/mpiport/internal/result"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// shipped returns recipes that the test may change.
func shipped(t *testing.T) *catalog.Catalog { return must(catalog.LoadFrom("", nil))(t) }

func text(r result.Smoke) string { return testtext.Smoke(r) }

func size(bytes *int) int {
	if bytes == nil {
		return none
	}
	return *bytes
}

// want is the part of an Outcome that tests compare. Sizes may be none.
type want struct {
	failure            result.Failure
	lastGood, firstBad int
}

func seen(o result.Outcome) want {
	return want{o.Failure, size(o.LastGoodBytes), size(o.FirstBadBytes)}
}

// writeFiles makes a directory of executable files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func checkContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
