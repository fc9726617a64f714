package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/testtext"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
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

// debianRequest tests one of Debian's stacks on this machine.
func debianRequest(t *testing.T, stack string, options Options) Request {
	t.Helper()
	testenv.Need(t, "mpicc."+stack)
	found := must(install.Identify(t.Context(), "/usr", []*recipe.Recipe{must(shipped(t).Recipe(stack))(t)}))(t)
	local := must(kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()}))(t)
	t.Cleanup(func() { local.Close() })
	if options.Timeout == 0 {
		options.Timeout = 2 * time.Minute
	}
	return Request{Install: found, Options: options, Node: local, WorkDir: t.TempDir()}
}

func keepTransport(r *recipe.Recipe, name string) {
	r.Transports = slices.DeleteFunc(r.Transports, func(t recipe.Transport) bool { return t.Name != name })
}

func run(t *testing.T, request Request) result.Smoke {
	t.Helper()
	return must(Run(t.Context(), request))(t)
}

func text(r result.Smoke) string { return testtext.Smoke(r) }

// none stands for a size that is absent.
const none = -1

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
