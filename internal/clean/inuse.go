package clean

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/home"
)

// openPaths lists the files that this machine's processes have mapped, and their
// working folders, as far as we may look. That finds a running job, and a reopened step.
func openPaths() []string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	var paths []string
	for _, process := range processes {
		if dir, err := os.Readlink(filepath.Join(process, "cwd")); err == nil {
			paths = append(paths, dir)
		}
		maps, _ := os.ReadFile(filepath.Join(process, "maps")) // it may be gone, or somebody else's
		for line := range strings.Lines(string(maps)) {
			if i := strings.IndexByte(line, '/'); i >= 0 {
				paths = append(paths, strings.TrimSuffix(line[i:], "\n"))
			}
		}
	}
	return paths
}

func holdsAny(dir string, paths []string) bool {
	dir = home.Physical(dir) + "/"
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path+"/", dir) })
}
