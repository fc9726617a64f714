package probebin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/mpiport/mpiport/internal/base/process"
)

// LocateDriver returns an mpiport for arch: mpiport-ARCH beside the running program,
// that program itself, or one that it compiles into cacheDir from a checkout.
func LocateDriver(ctx context.Context, arch, checkout, cacheDir string) (string, error) {
	a, err := lookUp(arch)
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if beside := filepath.Join(filepath.Dir(self), "mpiport-"+a.Name); isProgram(beside) {
		return beside, nil
	}
	// Under mage, the running program is mage's.
	if a.GOARCH == runtime.GOARCH && strings.HasPrefix(filepath.Base(self), "mpiport") {
		return self, nil
	}
	if checkout == "" || !process.Installed("go") {
		return "", fmt.Errorf("there is no mpiport for %s; put one beside this program as mpiport-%[1]s, or run this in a checkout, with Go", a.Name)
	}
	built := filepath.Join(cacheDir, "mpiport-"+a.Name)
	// The jobs of a matrix would otherwise write the file while others copy it.
	once, _ := compiled.LoadOrStore(built, sync.OnceValue(func() error { return BuildDriver(ctx, arch, checkout, built, "-buildvcs=false") }))
	return built, once.(func() error)()
}

var compiled sync.Map

// BuildDriver compiles a checkout's mpiport for arch, as a static program.
func BuildDriver(ctx context.Context, arch, checkout, outFile string, flags ...string) error {
	a, err := lookUp(arch)
	if err != nil {
		return err
	}
	return run(ctx, checkout, goEnv(a), "go", slices.Concat([]string{"build", "-trimpath", "-ldflags=-s -w", "-o", outFile}, flags, []string{"./cmd/mpiport"})...)
}
