package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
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

// byHand returns what a line prints in a shell, however it ends.
func byHand(t *testing.T, line string) string {
	t.Helper()
	output, _ := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
	return string(output)
}

// hostsOnly is a node for building jobs, not for running them.
type hostsOnly struct {
	node.Node
	hosts []string
}

func (h hostsOnly) Name() string { return "test" }

func (h hostsOnly) Emulated() bool { return false }

func (h hostsOnly) Hosts() []string { return h.hosts }

func openMPIFiles() map[string]string {
	return map[string]string{
		"include/mpi.h": "#define OMPI_MAJOR_VERSION 4\r\n#define OMPI_MINOR_VERSION 1\r\n#define OMPI_RELEASE_VERSION 8\r\n",
		"lib/libmpi.la": "", "lib/libmpi.so": "", "bin/mpiexec": "",
	}
}

func offlineConfig(t *testing.T, files map[string]string, hosts ...string) Config {
	found := must(install.Identify(t.Context(), writeFiles(t, files), shipped(t).Recipes()))(t)
	return Config{Install: found, Node: hostsOnly{hosts: hosts}, WorkDir: t.TempDir()}
}

func openLocal(t *testing.T) node.Node {
	local := must(kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()}))(t)
	t.Cleanup(func() { local.Close() })
	return local
}
