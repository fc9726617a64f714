package sanitizers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/printable"
	"github.com/mpiport/mpiport/internal/node"
)

const (
	// trialCPUSeconds ends an emulator that would fill the machine's memory with its tables of ASan's shadow.
	trialCPUSeconds = 8
	trialTimeout    = 5 * time.Minute
)

// Try runs an empty program with these sanitizers on the node's first host, from a new directory below parent.
// It returns how that failed, or "" if it ran.
func (cc Compiler) Try(ctx context.Context, list []string, n node.Node, parent string) (failure string, err error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, ".try-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := cc.link(ctx, list, filepath.Join(dir, "trial")); err != nil {
		return "", err
	}
	if err := cc.CopyRuntimes(ctx, list, dir); err != nil {
		return "", err
	}
	there, err := n.Provide(ctx, dir)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	exit, err := n.Run(ctx, node.Job{
		Args: []string{"/bin/sh", "-c", fmt.Sprintf(`ulimit -t %d; exec "$0"/trial`, trialCPUSeconds), there},
		Env:  []string{"ASAN_OPTIONS=detect_leaks=0"}, Output: &output, Timeout: trialTimeout,
	})
	if err != nil || exit == (node.Exit{}) {
		return "", err
	}
	if exit.Signal == "SIGKILL" {
		return fmt.Sprintf("an empty program was killed before it had started, with a limit of %d s of CPU time", trialCPUSeconds), nil
	}
	first, _, _ := strings.Cut(strings.TrimSpace(output.String()), "\n")
	return strings.TrimRight(fmt.Sprintf("an empty program ended with %s: %s", exit, printable.Line(first)), ": ."), nil
}
