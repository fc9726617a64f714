package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/node/probebin"
)

// ErrNoOwnProbe marks a job that did not start because there is no mpiprobe for this very
// machine. The caller can then probe in its own process.
var ErrNoOwnProbe = errors.New("there is no mpiprobe for this machine")

func localProbe(ctx context.Context, o Options) (string, error) {
	path, err := locateProbe(ctx, o.Target.Arch, o)
	if err != nil && ctx.Err() == nil && cmp.Or(o.Target.Arch, architecture.OfThisMachine()) == architecture.OfThisMachine() {
		err = fmt.Errorf("%w: %w", ErrNoOwnProbe, err)
	}
	return path, err
}

// locateProbe finds the mpiprobe for arch, or for this machine if that is empty.
func locateProbe(ctx context.Context, arch string, o Options) (string, error) {
	cache := o.CacheDir
	if cache == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		cache = filepath.Join(base, "mpiport")
	}
	return probebin.Locate(ctx, cmp.Or(arch, architecture.OfThisMachine()), cache)
}
