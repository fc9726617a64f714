package vm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
)

// image is what a guest boots from.
type image struct {
	kernel string
	root   *rootFiles
}

// makeImage takes from Debian whatever the platform does not name.
func makeImage(ctx context.Context, config Config) (image, error) {
	if err := config.checkPaths(); err != nil {
		return image{}, err
	}
	kernel, moduleDir := config.Kernel, config.Modules
	if kernel == "" {
		dir, err := debianKernel(ctx, config)
		if err != nil {
			return image{}, err
		}
		kernel, moduleDir = filepath.Join(dir, "vmlinuz"), filepath.Join(dir, "modules")
	}
	kernel, err := bootableKernel(ctx, config.CacheDir, kernel)
	if err != nil {
		return image{}, err
	}
	wanted := baseModules
	if config.Settings.SoftRoCE {
		wanted = slices.Concat(baseModules, verbsModules)
	}
	modules, err := loadOrder(ctx, moduleDir, wanted)
	if err != nil {
		return image{}, err
	}
	from, err := chooseSysroots(ctx, config)
	if err != nil {
		return image{}, err
	}
	root, err := makeRoot(config, from, modules)
	return image{kernel, root}, err
}

func (c Config) checkPaths() error {
	if c.Modules != "" && c.Kernel == "" {
		return usage.Errorf("[vm] names modules but no kernel; name the kernel that they were built for")
	}
	for _, named := range []struct {
		key, path, kind string
	}{{"kernel", c.Kernel, "file"}, {"modules", c.Modules, "directory"}, {"sysroot", c.Sysroot, "directory"}} {
		if named.path == "" {
			continue
		}
		info, err := os.Stat(named.path)
		if err != nil {
			return usage.Errorf("[vm] %s: %w", named.key, err)
		}
		if info.IsDir() != (named.kind == "directory") {
			return usage.Errorf("[vm] %s: %s is not a %s", named.key, named.path, named.kind)
		}
	}
	return nil
}

func chooseSysroots(ctx context.Context, config Config) (sysroots, error) {
	probe, err := readObject(config.Probe)
	if err != nil {
		return sysroots{}, fmt.Errorf("%s: %w", config.Probe, err)
	}
	in := func(roots ...string) sysroots { return sysroots{probe.abi, roots} }
	if config.Sysroot != "" {
		own := in(config.Sysroot)
		if _, ok := own.library("ld*.so*"); !ok {
			return own, usage.Errorf("[vm] sysroot: %s has no loader for %s in its lib directories", config.Sysroot, config.Arch)
		}
		lacking := own.lackingTool(config.Settings)
		if lacking == "" {
			return own, nil
		}
		debian, err := debianSystem(ctx, config)
		if err != nil {
			return own, fmt.Errorf("%s has no %s, and Debian's is not to be had: %w", config.Sysroot, lacking, err)
		}
		return in(config.Sysroot, debian), nil
	}

	debian, err := debianSystem(ctx, config)
	if err != nil {
		return sysroots{}, err
	}
	toolchain := []string{"/"}
	if config.ToolchainSysroot != "" {
		toolchain = []string{config.ToolchainSysroot, "/"}
	}
	// Programs run on a C library newer than the one that they were linked to, but not on an older.
	theirs, _ := in(toolchain...).library("libc.so.6")
	if debians, _ := in(debian).library("libc.so.6"); theirs.versions > debians.versions {
		return in(append(toolchain, debian)...), nil
	}
	return in(append([]string{debian}, toolchain...)...), nil
}

// lackingTool names something that a boot with these settings needs and the sysroots do not have.
func (s sysroots) lackingTool(settings nodespec.VMSettings) string {
	programs := []string{"busybox"}
	if settings.SoftRoCE {
		if _, ok := s.library(rxeProvider); !ok {
			return rxeProvider
		}
		programs = append(programs, verbsPrograms...)
	}
	for _, name := range programs {
		if _, ok := s.program(name); !ok {
			return name
		}
	}
	return ""
}
