// Package connect reaches an agent through a program's standard input and output.
package connect

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

const (
	archPrefix = "mpiport-arch "
	hasPrefix  = "mpiport-has "
	// uploadTimeout is how long a host that has answered may take to receive and start its agent.
	uploadTimeout = 2 * time.Minute
)

// Bootstrap is the sh script that turns one connection into an agent's stream. It names the
// architecture and runs that mpiprobe, in place if the host shares the file and else from a copy.
// It must pass through any login shell within single quotes, so it is one line, with no single
// quote, backslash or exclamation mark.
var Bootstrap = strings.Join([]string{
	`echo; echo "` + archPrefix + `$(uname -m) $(printf I | od -An -tx2 2>/dev/null)"`,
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

// byteOrders reads how a host's od prints the letter I as a 16-bit word.
var byteOrders = map[string]string{"0049": "little", "4900": "big"}

// Local runs a command that becomes an agent on this machine.
func Local(ctx context.Context, cmd *exec.Cmd) (*agent.Client, error) {
	s, err := Start(cmd, exitGrace)
	if err != nil {
		return nil, err
	}
	return agent.Connect(ctx, s)
}

// Remote runs a command whose far end runs Bootstrap. The timeout is for each of its answers.
func Remote(ctx context.Context, cmd *exec.Cmd, timeout time.Duration, o node.Options) (*agent.Client, error) {
	s, err := Start(cmd, exitGrace)
	if err != nil {
		return nil, err
	}
	answer := func(prefix string) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, node.TimeoutError{What: "no answer", Limit: timeout})
		defer cancel()
		return s.Await(ctx, prefix)
	}
	machine, err := answer(archPrefix)
	if err != nil {
		return nil, err
	}
	uname, word, _ := strings.Cut(machine, " ")
	probe, err := offerProbe(ctx, s, o.ProbeArch(uname, byteOrders[strings.TrimSpace(word)]), o)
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
	ctx, cancel := context.WithTimeoutCause(ctx, uploadTimeout, node.TimeoutError{What: "mpiprobe did not start", Limit: uploadTimeout})
	defer cancel()
	return agent.Connect(ctx, s)
}

// offerProbe tells Bootstrap how to recognise the mpiprobe for arch, and opens that file.
func offerProbe(ctx context.Context, to io.Writer, arch string, o node.Options) (*os.File, error) {
	path, err := o.Probe(ctx, arch)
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
