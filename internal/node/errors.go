package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mpiport/mpiport/internal/base/usage"
)

// Error is a failure of a node or of our agent on it. It says nothing about the programs that were to run there.
type Error struct {
	// Node is the node's name.
	Node string
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// StartError says that a job's command could not be started at all, so that none of its code has run.
type StartError struct {
	Host, Program string
	// Reason is the host's own, such as "permission denied".
	Reason string
	// Missing says that there is no such program, or no loader for it.
	Missing bool
}

func (e *StartError) Error() string {
	return fmt.Sprintf("cannot start %s on %s: %s", e.Program, e.Host, e.Reason)
}

// TimeoutError is a context.DeadlineExceeded that says what took too long.
type TimeoutError struct {
	What  string
	Limit time.Duration
}

func (t TimeoutError) Error() string { return fmt.Sprintf("%s within %v", t.What, t.Limit) }
func (t TimeoutError) Unwrap() error { return context.DeadlineExceeded }

// ErrNoOwnProbe marks a job that did not start because there is no mpiprobe for this very
// machine. The caller can then probe in its own process.
var ErrNoOwnProbe = errors.New("there is no mpiprobe for this machine")

// Failure makes err an *Error of the named node, unless the call was wrong or ctx has ended.
func Failure(ctx context.Context, name string, err error) error {
	if _, typed := errors.AsType[*Error](err); err == nil || typed || usage.Is(err) || ctx.Err() != nil {
		return err
	}
	return &Error{Node: name, Err: err}
}
