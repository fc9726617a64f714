package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	sharedMemoryDir = "/dev/shm"
	remoteShellName = "mpiport-rsh"
)

// Layout names a job's files. Launchers pass paths from host to host, so all hosts of a job use the same.
type Layout struct {
	Dir string `json:"Dir"`
}

// NewLayout picks an unused name in a temporary directory.
func NewLayout(tempDir string) Layout {
	return Layout{Dir: filepath.Join(tempDir, NewName())}
}

// NewName is a file name that nobody can foresee.
func NewName() string { return "mpiport-" + strings.ToLower(rand.Text()[:10]) }

// Scratch is the job's working directory.
func (l Layout) Scratch() string { return filepath.Join(l.Dir, "w") }

// SharedMemory is the job's directory under /dev/shm.
func (l Layout) SharedMemory() string {
	return filepath.Join(sharedMemoryDir, filepath.Base(l.Dir)+"-shm")
}

// RemoteShell stands in for ssh.
func (l Layout) RemoteShell() string { return filepath.Join(l.Dir, remoteShellName) }

// Agent is the agent's own binary, which on a remote host is mpiprobe.
func (l Layout) Agent() string { return filepath.Join(l.Dir, "mpiprobe") }

func (l Layout) socket() string { return filepath.Join(l.Dir, "socket") }

// create makes the job's files, and returns the directories to remove even if it fails.
// The files may exist already, where two hosts of the job share a temporary directory.
func (l Layout) create(sharedMemory bool) (made []string, err error) {
	dirs := []string{l.Dir, l.Scratch()}
	if sharedMemory {
		dirs = append(dirs, l.SharedMemory())
	}
	for _, dir := range dirs {
		err := os.Mkdir(dir, 0o700)
		if errors.Is(err, fs.ErrExist) {
			err = checkOwned(dir)
		}
		if err != nil {
			return made, err
		}
		made = append(made, dir)
	}
	// A link runs even from a directory that is mounted noexec.
	for _, link := range []string{l.RemoteShell(), l.Agent()} {
		if err := os.Symlink(fmt.Sprintf("/proc/%d/exe", os.Getpid()), link); err != nil && !errors.Is(err, fs.ErrExist) {
			return made, err
		}
	}
	return made, nil
}
