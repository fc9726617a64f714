// Package probebin finds or builds the static mpiprobe for an architecture.
package probebin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

type target struct {
	goarch string
	// baseline keeps the user's Go settings from building for a newer CPU than the node's.
	baseline string
	// triple is the first word of the C toolchain's name.
	triple string
}

var targets = map[string]target{
	"x86_64":  {"amd64", "GOAMD64=v1", "x86_64"},
	"i686":    {"386", "GO386=sse2", "i686"},
	"aarch64": {"arm64", "GOARM64=v8.0", "aarch64"},
	"riscv64": {"riscv64", "GORISCV64=rva20u64", "riscv64"},
	"ppc64le": {"ppc64le", "GOPPC64=power8", "powerpc64le"},
	"s390x":   {"s390x", "GOARCH=s390x", "s390x"},
}

var otherSpellings = map[string]string{"i386": "i686", "i486": "i686", "i586": "i686", "arm64": "aarch64", "amd64": "x86_64"}

// Architectures lists those that have a probe, spelled as uname -m does.
func Architectures() []string { return slices.Sorted(maps.Keys(targets)) }

func lookUp(arch string) (string, target, error) {
	if usual, ok := otherSpellings[arch]; ok {
		arch = usual
	}
	t, ok := targets[arch]
	if !ok {
		return "", t, fmt.Errorf("there is no mpiprobe for %q; there is one for %s", arch, strings.Join(Architectures(), ", "))
	}
	return arch, t, nil
}

// turns keeps the many hosts of one cluster from each compiling the same file.
var turns sync.Map

// Locate returns the mpiprobe for arch: mpiprobe-ARCH beside the running program,
// as in a release archive, or else one that it compiles into cacheDir. Programs
// may call it at once, as a file is published by rename.
func Locate(ctx context.Context, arch, cacheDir string) (string, error) {
	arch, t, err := lookUp(arch)
	if err != nil {
		return "", err
	}
	if self, err := os.Executable(); err == nil {
		if beside := filepath.Join(filepath.Dir(self), "mpiprobe-"+arch); isProgram(beside) {
			return beside, nil
		}
	}
	// Installing a C compiler changes the key, so that the verbs child is then added.
	key, compiler := sourceHash(), findCompiler(t)
	if compiler == "" {
		key += "-plain"
	}
	// The directory holds nothing else, so that a node may copy or share it whole.
	path, err := filepath.Abs(filepath.Join(cacheDir, "mpiprobe", arch+"-"+key, "mpiprobe"))
	if err != nil {
		return "", err
	}
	turn, _ := turns.LoadOrStore(path, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	if isProgram(path) {
		return path, nil
	}
	err = build(ctx, ownRelease(), arch, compiler, path)
	if errors.Is(err, errChild) && ctx.Err() == nil {
		// An odd C compiler must not cost every other probe. The facts will say that the child is missing.
		err = build(ctx, ownRelease(), arch, "", path)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

// HasVerbsChild reports whether Build can embed the verbs child for arch, which
// takes a C compiler for it. A release should insist on that.
func HasVerbsChild(arch string) bool {
	_, t, err := lookUp(arch)
	return err == nil && findCompiler(t) != ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Mode()&0o111 != 0
}
