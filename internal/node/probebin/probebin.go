// Package probebin finds or builds the static mpiprobe for an architecture.
package probebin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mpiport/mpiport/internal/base/architecture"
)

func lookUp(arch string) (architecture.Architecture, error) {
	return lookUpIn(architecture.Shipped(), arch)
}

func lookUpIn(table *architecture.Table, arch string) (architecture.Architecture, error) {
	a, ok := table.Find(arch)
	if !ok {
		return a, fmt.Errorf("there is no mpiprobe for %q; there is one for %s; if it is one of these, add the name to its aliases under %s/ in a site directory",
			arch, strings.Join(table.Probed(), ", "), architecture.Dir)
	}
	if a.GOARCH == "" {
		return a, fmt.Errorf("there is no mpiprobe for %s, to which Go has no port", a.Name)
	}
	return a, nil
}

// locks keeps the many hosts of one cluster from each compiling the same file.
var locks sync.Map

// Locate returns the mpiprobe for arch: mpiprobe-ARCH beside the running program,
// as in a release archive, or else one that it compiles into cacheDir. Programs
// may call it at once, as a file is published by rename.
func Locate(ctx context.Context, arch, cacheDir string) (string, error) {
	return LocateIn(ctx, architecture.Shipped(), arch, cacheDir)
}

// LocateIn is Locate for an architecture of a site's table.
func LocateIn(ctx context.Context, table *architecture.Table, arch, cacheDir string) (string, error) {
	a, err := lookUpIn(table, arch)
	if err != nil {
		return "", err
	}
	if self, err := os.Executable(); err == nil {
		if beside := filepath.Join(filepath.Dir(self), "mpiprobe-"+a.ProbeName()); isProgram(beside) {
			return beside, nil
		}
	}
	// Installing a C compiler changes the key, so that the verbs child is then added.
	key, compiler := sourceHash()+"-"+a.GOARCH+"-"+strings.ReplaceAll(a.GoBaseline, "=", "-"), findCompiler(a)
	if compiler == "" {
		key += "-plain"
	}
	// The directory holds nothing else, so that a node may copy or share it whole.
	path, err := filepath.Abs(filepath.Join(cacheDir, "mpiprobe", a.Name+"-"+key, "mpiprobe"))
	if err != nil {
		return "", err
	}
	lock, _ := locks.LoadOrStore(path, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if isProgram(path) {
		return path, nil
	}
	err = build(ctx, ownRelease(), a, compiler, path)
	if errors.Is(err, errChild) && ctx.Err() == nil {
		// An odd C compiler must not cost every other probe. The facts will say that the child is missing.
		err = build(ctx, ownRelease(), a, "", path)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

// HasVerbsChild reports whether Build can embed the verbs child for arch, which
// takes a C compiler for it. A release should insist on that.
func HasVerbsChild(arch string) bool {
	a, err := lookUp(arch)
	return err == nil && findCompiler(a) != ""
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Mode()&0o111 != 0
}
