// Package ssh is the node whose hosts are reached with the system's ssh.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
	"github.com/mpiport/mpiport/internal/node/connect"
)

const answerTimeout = 30 * time.Second

// Open connects to no host yet, so that a dead one fails only the jobs that need it.
func Open(_ context.Context, spec nodespec.Spec, o node.Options) (node.Backend, error) {
	if !process.Installed("ssh") {
		return node.Backend{}, errors.New("--on ssh needs the ssh program; install OpenSSH's client")
	}
	return node.Backend{
		Name: spec.Name(), Hosts: spec.Hosts,
		Connect: func(ctx context.Context, host string, timeout time.Duration) (*agent.Client, error) {
			return connect.Remote(ctx, command(host), cmp.Or(timeout, answerTimeout), o)
		},
	}, nil
}

// command leaves keys, users, ports, jump hosts and host-key checking to the user's configuration.
func command(host string) *exec.Cmd {
	cmd := process.Command{Args: []string{"ssh",
		"-T", "-x", "-o", "ClearAllForwardings=yes",
		"-o", "BatchMode=yes", // Nobody can answer many hosts' prompts at once.
		"-o", "ServerAliveInterval=15", // Notices a host that dies during a job.
		"--", host, "exec /bin/sh -c '" + connect.Bootstrap + "'"}}.Cmd(context.Background())
	// An ssh that is still connecting would not notice that the driver has gone.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	return cmd
}
