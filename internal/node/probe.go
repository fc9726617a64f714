package node

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/probebin"
)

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
	return probebin.Locate(ctx, cmp.Or(arch, Machine()), cache)
}
