package vm

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/config/nodespec"
)

// step is a part of a guest's set-up. Its purpose completes "cannot ...".
type step struct{ purpose, script string }

func setupSteps(settings nodespec.VMSettings) []step {
	steps := []step{
		{"make the temporary directories", fmt.Sprintf(`
			mkdir /dev/shm /dev/pts
			mount -t tmpfs -o mode=1777,size=%d tmpfs /dev/shm
			mount -t devpts -o ptmxmode=666 devpts /dev/pts
			ln -s /proc/self/fd /dev/fd
			ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
			chmod 755 /
			chmod 1777 /tmp /var/tmp
			chown 1000:1000 %s`, max(settings.SharedMemory, 0), userHome)},
		{"mount the shared directory, for which the kernel needs 9P_FS and NET_9P_VIRTIO",
			// Nothing there changes once the guest has seen it, so all may be cached.
			"mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,access=client,msize=512000 share " + shareDir},
		// MPI libraries skip loopback when they choose an interface.
		{"set up the network", fmt.Sprintf(`
			hostname %s
			ip link set lo up
			device=dummy0
			[ -e /sys/class/net/dummy0 ] || ip link add dummy0 type dummy || device=lo
			ip address add %s/24 dev $device
			ip link set $device up`, hostname, address)},
	}
	if settings.Yama != nil {
		steps = append(steps, step{"set yama, for which the kernel needs SECURITY_YAMA",
			fmt.Sprintf("echo %d >/proc/sys/kernel/yama/ptrace_scope", *settings.Yama)})
	}
	if settings.SoftRoCE {
		steps = append(steps, step{"add rxe0, for which the kernel needs RDMA_RXE, INFINIBAND_USER_ACCESS and DUMMY", `
			rdma link add rxe0 type rxe netdev dummy0
			chmod 666 /dev/infiniband/*`})
	}
	return steps
}

func (g *guest) setUp(ctx context.Context) error {
	for _, step := range setupSteps(g.settings) {
		if err := g.asRoot(ctx, step.script); err != nil {
			return g.explain(fmt.Errorf("cannot %s: %w", step.purpose, err))
		}
	}
	return nil
}

// serve starts the guest's one server as the ordinary user, and returns its
// standard input and output. If the server ends, the guest does.
func (g *guest) serve(ctx context.Context, args ...string) (io.ReadWriteCloser, error) {
	memlock := "unlimited"
	if g.settings.Memlock != nodespec.Unlimited {
		memlock = strconv.FormatInt(int64(g.settings.Memlock>>10), 10)
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = shellescape.Quote(arg)
	}
	command := "PATH=/usr/bin:/bin exec " + strings.Join(words, " ")
	return g.agent, g.asRoot(ctx, fmt.Sprintf(`
		ulimit -l %s
		ulimit -n 65536
		{
			su %s -c %s <>/dev/agent >&0 || true
			echo "mpiport: the server ended"
			reboot -f
		} >/dev/console 2>&1 &`, memlock, userName, shellescape.Quote(command)))
}
