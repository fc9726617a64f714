package node

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/node/agent"
)

const (
	archPrefix = "mpiport-arch "
	hasPrefix  = "mpiport-has "
	// uploadPatience is how long a host that has answered may take to receive and start its agent.
	uploadPatience = 2 * time.Minute
)

// bootstrap is the sh script that turns one connection into an agent's stream. It names the
// architecture and runs that mpiprobe, in place if the host shares the file and else from a copy.
// It must pass through any login shell within single quotes, so it is one line, with no single
// quote, backslash or exclamation mark.
var bootstrap = strings.Join([]string{
	`echo; echo "` + archPrefix + `$(uname -m)"`,
	`read -r size stamp path || exit`,
	`if test "$(stat -L -c %s-%Y-%i-%u "$path" 2>/dev/null)" = "$size-$stamp" && test -x "$path"`,
	`then echo ` + hasPrefix + `yes; exec "$path" ` + agent.Argument + `; fi`,
	`echo ` + hasPrefix + `no`,
	`f=; tidy() { test -z "$f" || rm -f "$f"; f=; }; trap tidy EXIT; trap exit HUP INT PIPE TERM`,
	// Running the file while it is empty shows whether its directory is mounted noexec.
	`for d in "${TMPDIR:-/tmp}" /tmp /var/tmp "${HOME:-/tmp}" /dev/shm`,
	`do { f=$(mktemp "$d/mpiport-XXXXXXXXXX") && chmod 755 "$f" && "$f"; } 2>/dev/null && break; tidy; done`,
	`test -n "$f" || { echo "no directory is writable and lets programs run; set TMPDIR to one that is" >&2; exit 1; }`,
	`head -c "$size" >"$f" && test $(wc -c <"$f") = "$size" && exec "$f" ` + agent.Argument + " " + agent.UnlinkArgument,
}, "; ")

// startAgent runs a command whose far end runs bootstrap. Each of its answers may take patience.
func startAgent(ctx context.Context, cmd *exec.Cmd, patience time.Duration, o Options) (*agent.Client, error) {
	s, err := startStream(cmd, exitPatience)
	if err != nil {
		return nil, err
	}
	answer := func(prefix string) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, timedOut{"no answer", patience})
		defer cancel()
		return s.await(ctx, prefix)
	}
	arch, err := answer(archPrefix)
	if err != nil {
		return nil, err
	}
	if slices.Contains(o.Target.RunsOn, arch) {
		arch = o.Target.Arch
	}
	probe, err := offerProbe(ctx, s, arch, o)
	if err != nil {
		s.Close()
		return nil, err
	}
	defer probe.Close()
	has, err := answer(hasPrefix)
	if err != nil {
		return nil, err
	}
	if has != "yes" {
		go func() { _, _ = io.Copy(s, probe) }() // Should this fail, reading the stream tells why.
	}
	ctx, cancel := context.WithTimeoutCause(ctx, uploadPatience, timedOut{"mpiprobe did not start", uploadPatience})
	defer cancel()
	return agent.Connect(ctx, s)
}

// offerProbe tells bootstrap how to recognise the mpiprobe for arch, and opens that file.
func offerProbe(ctx context.Context, to io.Writer, arch string, o Options) (*os.File, error) {
	path, err := locateProbe(ctx, arch, o)
	if err != nil {
		return nil, err
	}
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	fmt.Fprintf(to, "%d %d-%d-%d %s\n", stat.Size, stat.Mtim.Sec, stat.Ino, stat.Uid, strings.ReplaceAll(path, "\n", "?"))
	return os.Open(path)
}
