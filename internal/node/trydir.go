package node

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/node/probebin"
)

const tryTimeout = 2 * time.Minute

// TryDir runs a program of the target from below dir on the node's first host, as an install
// there will be run. It takes seconds, and so can precede a long build. o is what the node
// was opened with. It makes dir if need be and leaves nothing in it. A failure is an *Error.
func TryDir(ctx context.Context, n Node, o Options, dir string) error {
	if err := tryDir(ctx, n, o, dir); err != nil {
		return Failure(ctx, n.Name(), fmt.Errorf("%s cannot run programs from %s: %w", n.Name(), dir, err))
	}
	return nil
}

func tryDir(ctx context.Context, n Node, o Options, dir string) error {
	code, err := trialProgram(ctx, o)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(dir, ".try-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(trial)
	if err := probebin.WriteProgram(filepath.Join(trial, "program"), code); err != nil {
		return err
	}
	there, err := n.Provide(ctx, trial)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	exit, err := n.Run(ctx, Job{Args: []string{filepath.Join(there, "program"), "--version"}, Output: &output, Timeout: tryTimeout})
	if err == nil && exit != (Exit{}) {
		return fmt.Errorf("a trial program ended with %s: %s", exit, strings.TrimSpace(output.String()))
	}
	return err
}

// trialProgram is the target's mpiprobe. A script stands in where no target is named, or there is no probe for it.
func trialProgram(ctx context.Context, o Options) ([]byte, error) {
	if o.Target.Arch != "" {
		if probe, err := o.Probe(ctx, o.Target.Arch); err == nil {
			return os.ReadFile(probe)
		}
	}
	return []byte("#!/bin/sh\n"), ctx.Err()
}
