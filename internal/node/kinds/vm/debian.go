package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/debian"
)

// systemPackages are what a boot needs and what MPI stacks commonly link to.
// Their dependencies come too: the C library, libgcc_s, libibverbs, libnl.
var systemPackages = []string{
	"busybox-static", "iproute2", "ibverbs-providers", "ibverbs-utils",
	"librdmacm1", "libibumad3", "libstdc++6", "libatomic1", "libnuma1", "zlib1g",
}

// debianSystem returns a sysroot made of systemPackages.
func debianSystem(ctx context.Context, config Config) (string, error) {
	return fromDebian(ctx, config, "system", systemPackages, func(dir string) error {
		if err := debian.Unpack(ctx, debian.Request{Arch: config.DebianArch, Packages: systemPackages}, dir); err != nil {
			return err
		}
		return os.RemoveAll(filepath.Join(dir, "usr", "share"))
	})
}

// debianKernel returns a directory that holds vmlinuz, and the modules that a guest may need.
func debianKernel(ctx context.Context, config Config) (string, error) {
	if config.KernelPackage == "" {
		return "", errors.New("the platform's [vm] table names neither kernel nor kernel_package")
	}
	wanted := slices.Concat(baseModules, verbsModules)
	return fromDebian(ctx, config, "kernel", append(wanted, config.KernelPackage), func(dir string) error {
		tree := filepath.Join(dir, "unpacked")
		defer os.RemoveAll(tree)
		// A metapackage depends on the kernel that it stands for. The other dependencies serve only to install it.
		isKernel := func(name string) bool { return strings.HasPrefix(name, "linux-image-") }
		if err := debian.Unpack(ctx, debian.Request{Arch: config.DebianArch, Packages: []string{config.KernelPackage}, Follow: isKernel}, tree); err != nil {
			return err
		}
		kernels, _ := fs.Glob(os.DirFS(tree), "boot/vmlinu[xz]-*")
		if len(kernels) != 1 {
			return fmt.Errorf("%s holds %d kernels in /boot, not one", config.KernelPackage, len(kernels))
		}
		if err := copyFile(filepath.Join(tree, kernels[0]), filepath.Join(dir, "vmlinuz"), 0o644); err != nil {
			return err
		}
		modules, err := loadOrder(ctx, tree, wanted)
		if err != nil {
			return err
		}
		return saveModules(modules, filepath.Join(dir, "modules"))
	})
}

func fromDebian(ctx context.Context, config Config, part string, inputs []string, build func(dir string) error) (string, error) {
	if config.DebianArch == "" {
		return "", fmt.Errorf("the platform's [vm] table has no debian_arch by which to fetch the guest's %s", part)
	}
	dir, err := cached(ctx, config.CacheDir, part+"-"+config.DebianArch, inputs, func(dir string) error {
		if config.Progress != nil {
			fmt.Fprintf(config.Progress, "vm: fetching Debian's %s %s, once\n", config.DebianArch, part)
		}
		return build(dir)
	})
	if err != nil {
		return "", fmt.Errorf("the guest's %s is not cached and cannot be fetched: %w", part, cmp.Or(ctx.Err(), err))
	}
	return dir, nil
}

func saveModules(modules []module, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	for _, module := range modules {
		if err := os.WriteFile(filepath.Join(dir, module.name+".ko"), module.code, 0o644); err != nil {
			return err
		}
	}
	return nil
}
