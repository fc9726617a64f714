package fsutil

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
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

// OnNetwork reports whether dir is on a file system that other hosts may have mounted too.
func OnNetwork(dir string) bool {
	const lustre, gpfs, beegfs, panfs = 0x0bd00bd0, 0x47504653, 0x19830326, 0xaad7aaea
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil &&
		slices.Contains([]uint32{unix.NFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, lustre, gpfs, beegfs, panfs}, uint32(stat.Type))
}
