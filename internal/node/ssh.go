package node

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/hostlist"
)

func checkSSH(args string) error {
	if path, isFile := strings.CutPrefix(args, "@"); isFile {
		if info, err := os.Stat(path); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeCharDevice) != 0 {
			return nil // A pipe can be read only once.
		}
	}
	_, err := hostlist.Parse(args)
	return err
}

func openSSH(_ context.Context, args string, o Options) (Node, error) {
	hosts, err := hostlist.Parse(args)
	if err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("ssh"); err != nil {
		return nil, errors.New("--on ssh needs the ssh program; install OpenSSH's client")
	}
	c, err := newCluster("ssh:"+args, hosts, transport{command: sshCommand, patience: 30 * time.Second}, o)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// sshCommand leaves keys, users, ports, jump hosts and host-key checking to the user's configuration.
func sshCommand(host string) *exec.Cmd {
	cmd := exec.Command("ssh",
		"-T", "-x", "-o", "ClearAllForwardings=yes",
		"-o", "BatchMode=yes", // Nobody can answer many hosts' prompts at once.
		"-o", "ServerAliveInterval=15", // Notices a host that dies during a job.
		"--", host, "exec /bin/sh -c '"+bootstrap+"'")
	// An ssh that is still connecting would not notice that the driver has gone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	return cmd
}
