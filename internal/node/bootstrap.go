package node

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/agent"
)

const (
	archPrefix = "mpiport-arch "
	// uploadPatience is how long a host that has answered may take to receive and start its agent.
	uploadPatience = 2 * time.Minute
)

// bootstrap is the sh script that turns one connection into an agent's stream: it names the
// architecture, receives that mpiprobe, and runs it. It must pass through any login shell
// within single quotes, so it is one line, with no single quote, backslash or exclamation mark.
var bootstrap = strings.Join([]string{
	`echo; echo "` + archPrefix + `$(uname -m)"`,
	`read -r size || exit`,
	`f=; tidy() { test -z "$f" || rm -f "$f"; f=; }; trap tidy EXIT; trap exit HUP INT PIPE TERM`,
	// Running the file while it is empty shows whether its folder is mounted noexec.
	`for d in "${TMPDIR:-/tmp}" /tmp /var/tmp "${HOME:-/tmp}" /dev/shm`,
	`do { f=$(mktemp "$d/mpiport-XXXXXXXXXX") && chmod 755 "$f" && "$f"; } 2>/dev/null && break; tidy; done`,
	`test -n "$f" || { echo "no folder is writable and lets programs run; set TMPDIR to one that is" >&2; exit 1; }`,
	`head -c "$size" >"$f" && test $(wc -c <"$f") = "$size" && exec "$f" ` + agent.Argument + " " + agent.UnlinkArgument,
}, "; ")

// startAgent runs a command whose far end runs bootstrap.
func startAgent(ctx context.Context, cmd *exec.Cmd, patience time.Duration, o Options) (*agent.Client, error) {
	s, err := startStream(cmd, exitPatience)
	if err != nil {
		return nil, err
	}
	answering, cancel := context.WithTimeoutCause(ctx, patience, timedOut{"no answer", patience})
	defer cancel()
	arch, err := s.await(answering, archPrefix)
	if err != nil {
		return nil, err
	}
	if slices.Contains(o.Target.RunsOn, arch) {
		arch = o.Target.Arch
	}
	probe, size, err := openProbe(ctx, arch, o)
	if err != nil {
		s.Close()
		return nil, err
	}
	go func() {
		defer probe.Close()
		// Should this fail, reading the stream tells why.
		_, _ = io.Copy(s, io.MultiReader(strings.NewReader(fmt.Sprintln(size)), probe))
	}()
	starting, cancel := context.WithTimeoutCause(ctx, uploadPatience, timedOut{"mpiprobe did not start", uploadPatience})
	defer cancel()
	return agent.Connect(starting, s)
}

func openProbe(ctx context.Context, arch string, o Options) (*os.File, int64, error) {
	path, err := locateProbe(ctx, arch, o)
	if err != nil {
		return nil, 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}
