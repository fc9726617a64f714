package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/build/tools"
)

// HasRoot reports whether the system's packages can be installed without a password.
func HasRoot(ctx context.Context) bool {
	return os.Geteuid() == 0 || process.Command{Args: []string{"sudo", "--non-interactive", "--", "true"}}.Run(ctx) == nil
}

// condaFor gives conda-forge's packages for the missing parts of a need, if there are some for each.
func (n Need) condaFor(missing []string) []string {
	if n.compilers != nil {
		return n.compilers.Packages()
	}
	if n.Conda != nil {
		return n.Conda
	}
	specs := []string{}
	for _, program := range missing {
		known := knownPackages().Conda[program]
		if known == nil {
			return []string{}
		}
		specs = append(specs, known...)
	}
	return specs
}

func (n Result) fitsHome() bool { return len(n.Packages.Conda) > 0 || n.need.emulator != nil }

// InstallInHome installs those of the missing needs that take no root. debianArch is Debian's name for this machine.
// It fails only for one that is not optional, and after it has tried all.
func InstallInHome(ctx context.Context, report Report, in tools.Installer, debianArch string) error {
	missing := slices.DeleteFunc(report.missing(), func(n Result) bool { return !n.fitsHome() })
	if len(missing) == 0 {
		return nil
	}
	lock, err := in.Lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	fmt.Fprintf(in.Progress, "Installing into %s, which needs no root.\n", in.Dir)
	var failures error
	tried := map[string]bool{}
	for _, n := range missing {
		var conda, debian error
		if key := n.condaKey(); key != "" && !tried[key] {
			tried[key], conda = true, installConda(ctx, in, n, missing)
		}
		if e := n.need.emulator; e != nil && (conda != nil || n.condaKey() == "") {
			conda, debian = nil, in.Emulator(ctx, tools.Emulator{Arch: debianArch, Package: e.Package, Program: e.Program})
		}
		switch err := errors.Join(conda, debian); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
		case n.Optional:
			fmt.Fprintf(in.Progress, "Optional: %s was not installed: %v\n", n.label(), err)
		default:
			failures = errors.Join(failures, fmt.Errorf("%s was not installed: %w", n.label(), err))
		}
	}
	return failures
}

// condaKey is the same for needs that one installation meets.
func (n Result) condaKey() string {
	if n.need.compilers != nil {
		return n.need.compilers.Triple
	}
	return strings.Join(n.Packages.Conda, " ")
}

func installConda(ctx context.Context, in tools.Installer, n Result, all []Result) error {
	if n.need.compilers == nil {
		return in.Programs(ctx, n.Packages.Conda)
	}
	compilers := *n.need.compilers
	compilers.Fortran = slices.ContainsFunc(all, func(other Result) bool { return other.condaKey() == n.condaKey() && other.need.compilers.Fortran })
	return in.Compilers(ctx, compilers)
}
