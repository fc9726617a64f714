package qemuuser

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mpiport/mpiport/internal/node/agent"
)

const namespaceArgument = "--mpiport-binfmt"

func init() {
	if len(os.Args) == 3 && os.Args[1] == namespaceArgument {
		agent.Quit(serveWithHandler(os.Args[2]))
	}
}

// inUserNamespace makes cmd root of new user and mount namespaces: only their root may register a handler.
func inUserNamespace(cmd *exec.Cmd) (*exec.Cmd, error) {
	attr := cmd.SysProcAttr
	attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	if os.Geteuid() != 0 {
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: 0, HostID: os.Getegid(), Size: 1}}
		return cmd, nil
	}
	// Root keeps every id, and so its access to other users' files.
	var err error
	if attr.UidMappings, err = identityMap("uid_map"); err != nil {
		return nil, err
	}
	attr.GidMappings, err = identityMap("gid_map")
	setgroups, _ := os.ReadFile("/proc/self/setgroups")
	attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	return cmd, err
}

func identityMap(file string) ([]syscall.SysProcIDMap, error) {
	ranges, err := readIDMap(file)
	for i := range ranges {
		ranges[i].HostID = ranges[i].ContainerID
	}
	return ranges, err
}

func readIDMap(file string) ([]syscall.SysProcIDMap, error) {
	text, err := os.ReadFile(filepath.Join("/proc/self", file))
	if err != nil {
		return nil, err
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var inside, outside, size uint64
		if _, err := fmt.Sscan(line, &inside, &outside, &size); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: int(inside), HostID: int(outside), Size: int(min(size, math.MaxInt))})
	}
	return ranges, nil
}

// serveWithHandler registers the rule in this namespace, and runs an agent under it.
func serveWithHandler(rule string) error {
	if err := syscall.Mount("binfmt_misc", binfmtDir, "binfmt_misc", 0, ""); err != nil {
		return fmt.Errorf("mount binfmt_misc: %w", err)
	}
	if err := os.WriteFile(filepath.Join(binfmtDir, "register"), []byte(rule), 0); err != nil {
		return err
	}
	users, err := readIDMap("uid_map")
	if err != nil {
		return err
	}
	groups, err := readIDMap("gid_map")
	if err != nil {
		return err
	}
	cmd := agent.Self(agent.Argument)
	if users[0].HostID == users[0].ContainerID {
		return syscall.Exec(cmd.Path, cmd.Args, os.Environ())
	}
	// A namespace within this one gives the user's own ids back, and inherits the handler.
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: users[0].HostID, HostID: 0, Size: 1}}
	cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: groups[0].HostID, HostID: 0, Size: 1}}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
