package tools

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/debian"
	"github.com/mpiport/mpiport/internal/base/fsutil"
)

// Emulator is a program of one of Debian's QEMU packages.
type Emulator struct {
	// Arch is Debian's name for this machine.
	Arch, Package, Program string
}

// startScript runs Debian's QEMU on Debian's own C library, and so on any distribution.
const startScript = `#!/bin/sh
root=${0%%/*}/../debian/%[1]s
export QEMU_MODULE_DIR="$root"/usr/lib/%[2]s/qemu
exec "$root"/%[3]s --inhibit-cache --library-path "$root"/lib/%[2]s:"$root"/usr/lib/%[2]s \
	"$root"/usr/bin/%[4]s -L "$root"/usr/share/qemu -L "$root"/usr/share/seabios "$@"
`

// Emulator unpacks a package with all that it depends on, and puts its program in Bin.
func (in Installer) Emulator(ctx context.Context, e Emulator) error {
	root := in.Dir.path("debian", e.Package)
	if !fsutil.Exists(root) {
		in.say("Unpacking from Debian: %s", e.Package)
		err := replace(root, func(dir string) error {
			return debian.Unpack(ctx, debian.Request{Arch: e.Arch, Packages: []string{e.Package}}, dir)
		})
		if err != nil {
			return err
		}
	}
	program, command := filepath.Join(root, "usr", "bin", e.Program), filepath.Join(in.Dir.Bin(), e.Program)
	loader, err := loaderOf(program)
	if err != nil {
		return fmt.Errorf("%s has no program %s: %w", e.Package, e.Program, err)
	}
	if loader == "" {
		return link(program, command)
	}
	// The loader's usual name is an absolute link, which would lead to this machine's.
	loaders, _ := fs.Glob(os.DirFS(root), "lib/*-linux-*/"+path.Base(loader))
	merged, _ := fs.Glob(os.DirFS(root), "usr/lib/*-linux-*/"+path.Base(loader))
	if loaders = append(loaders, merged...); len(loaders) == 0 {
		return fmt.Errorf("%s came without its loader, %s", e.Package, loader)
	}
	if err := os.MkdirAll(in.Dir.Bin(), 0o777); err != nil {
		return err
	}
	quote := shellescape.Quote
	script := fmt.Appendf(nil, startScript, quote(e.Package), quote(path.Base(path.Dir(loaders[0]))), quote(loaders[0]), quote(e.Program))
	return fsutil.WriteFile(command, script, 0o777)
}

// loaderOf is "" for a static program.
func loaderOf(program string) (string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}
