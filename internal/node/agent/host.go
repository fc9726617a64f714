package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Host is what an agent says of its machine.
type Host struct {
	// TempDir is writable, and short enough to hold sockets.
	TempDir string `json:"TempDir"`
	// ProgramDirs are writable and let programs run, best first.
	ProgramDirs []string `json:"ProgramDirs"`
	// TakesInput says that commands can have input and a terminal. Older agents never send it.
	TakesInput bool `json:"TakesInput,omitempty"`
}

const (
	// A socket's path has 108 bytes, and launchers put theirs several directories down.
	maxTempDirBytes = 24
	plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	writeAndSearch  = 3 // W_OK | X_OK
)

func describeHost() Host {
	host := Host{TakesInput: true}
	for _, dir := range []string{os.Getenv("TMPDIR"), "/tmp", "/var/tmp", os.Getenv("HOME"), sharedMemoryDir} {
		dir = filepath.Clean(dir)
		// Launchers paste these paths into shell commands without quotes.
		if !filepath.IsAbs(dir) || strings.Trim(dir, plainCharacters) != "" {
			continue
		}
		var fs syscall.Statfs_t
		if syscall.Access(dir+"/.", writeAndSearch) != nil || syscall.Statfs(dir, &fs) != nil {
			continue
		}
		if host.TempDir == "" && len(dir) <= maxTempDirBytes {
			host.TempDir = dir
		}
		if fs.Flags&syscall.MS_NOEXEC == 0 && !slices.Contains(host.ProgramDirs, dir) {
			host.ProgramDirs = append(host.ProgramDirs, dir)
		}
	}
	return host
}
