package folder

import (
	"os"
	"path/filepath"
	"strings"
)

// InUse reports whether a process of this machine works in dir or has a file of
// it mapped, as far as we may look. That finds a running job, and a reopened step.
func InUse(dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		// Either may be gone, or somebody else's.
		cwd, _ := os.Readlink(filepath.Join(process, "cwd"))
		maps, _ := os.ReadFile(filepath.Join(process, "maps"))
		if strings.HasPrefix(cwd+"/", dir+"/") || strings.Contains(string(maps), " "+dir+"/") {
			return true
		}
	}
	return false
}
