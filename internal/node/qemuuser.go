package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/node/agent"
)

func openQEMUUser(ctx context.Context, _ string, o Options) (Node, error) {
	const name = "qemu-user"
	t := o.Target
	if t.Arch == "" || t.Arch == architecture.OfThisMachine() {
		return nil, usage.Errorf("--on qemu-user is for another architecture's programs, and these are this machine's own; use --on local")
	}
	if err := checkOneHost(name, o); err != nil {
		return nil, err
	}
	handler, err := handlerFor(t)
	if err != nil {
		return nil, err
	}
	cmd := agent.Self(agent.Argument)
	if !handler.onHost(ctx) {
		if cmd, err = handler.privateAgent(); err != nil {
			return nil, err
		}
	}
	cmd.Env = append(os.Environ(), emulatorEnv(t)...)
	n, err := openOnThisMachine(ctx, name, true, cmd, o)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the kernel has no handler for %s programs, and a private one needs Linux 6.7 and user namespaces (%w); "+
			"mpiport doctor --install registers one", t.Arch, err)
	}
	if _, missing := os.Stat(t.Loader); err != nil || missing != nil || t.Sysroot == "" {
		return n, err
	}
	return sysrootFirst{n, filepath.Dir(loaderFile(t))}, nil
}

func loaderFile(t Target) string {
	path := filepath.Join(t.Sysroot, t.Loader)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// sysrootFirst is for a host with a C library of its own for the target. The sysroot's
// loader would find that through the host's ld.so.cache, and the two need not match.
type sysrootFirst struct {
	Node
	libraries string
}

func (s sysrootFirst) Run(ctx context.Context, job Job) (Exit, error) {
	const variable = "LD_LIBRARY_PATH="
	path := s.libraries
	for _, pair := range slices.Concat(os.Environ(), job.Env) {
		if theirs, found := strings.CutPrefix(pair, variable); found {
			path = strings.TrimPrefix(theirs+":"+s.libraries, ":")
		}
	}
	job.Env = append(slices.Clip(job.Env), variable+path)
	return s.Node.Run(ctx, job)
}

func emulatorEnv(t Target) []string {
	var env []string
	if t.Sysroot != "" {
		env = append(env, "QEMU_LD_PREFIX="+t.Sysroot)
	}
	if t.Emulator.CPU != "" {
		env = append(env, "QEMU_CPU="+t.Emulator.CPU)
	}
	return env
}
