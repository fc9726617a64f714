package system

import (
	"context"
	"errors"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/facts"
)

// LookupDeadline is short because a resolver that is dead never says so.
const LookupDeadline = time.Second

var errNotFound = errors.New("no such host")

// Hostname looks the node's own name up.
func Hostname(ctx context.Context, name string) (*facts.Hostname, error) {
	ctx, cancel := context.WithTimeout(ctx, LookupDeadline)
	defer cancel()
	addresses, err := lookUp(ctx, name)
	host := &facts.Hostname{Name: name, Addresses: []string{}}
	switch {
	case err == nil:
		slices.Sort(addresses)
		host.Resolves, host.Addresses = new(true), slices.Compact(addresses)
	case errors.Is(err, errNotFound):
		host.Resolves = new(false)
	case !errors.Is(err, context.DeadlineExceeded):
		return nil, err
	}
	return host, nil
}

// lookUp prefers getent, since MPI asks the C library, whose sources (sssd,
// LDAP, myhostname) a static program cannot load.
func lookUp(ctx context.Context, name string) ([]string, error) {
	getent := exec.CommandContext(ctx, "getent", "ahosts", name)
	getent.WaitDelay = 100 * time.Millisecond
	out, err := getent.Output()
	var addresses []string
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) > 0 {
			addresses = append(addresses, fields[0])
		}
	}
	if err == nil && addresses != nil {
		return addresses, nil
	}
	const keyNotFound = 2
	if getent.ProcessState.ExitCode() == keyNotFound {
		return nil, errNotFound
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	addresses, err = (&net.Resolver{PreferGo: true}).LookupHost(ctx, name)
	var failure *net.DNSError
	if errors.As(err, &failure) && !failure.IsTimeout {
		return nil, errNotFound
	}
	if failure != nil {
		return nil, context.DeadlineExceeded
	}
	return addresses, err
}
