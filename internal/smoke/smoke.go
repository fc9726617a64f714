// Package smoke tests an installed MPI with C programs of our own.
package smoke

import (
	"context"
	"errors"
	"io"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/node"
)

// Request is an install to test, and where and how.
type Request struct {
	Install
	Options
	Node node.Node
	// Facts is the caller's probe of the node's hosts.
	Facts []facts.Node
	// WorkDir receives the programs, and a full log of each launch.
	WorkDir  string
	Progress io.Writer
}

// Run compiles and runs the tests.
func Run(context.Context, Request) (Result, error) {
	return Result{}, errors.New("smoke tests are not implemented yet")
}

// WriteText writes a compact report for a person.
func WriteText(io.Writer, Result) {}
