//go:build mage

// mpiport's targets. Each runs the same code as the mpiport command.
package main

import (
	"os"
	"slices"
	"syscall"

	"github.com/magefile/mage/mg"
	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/internal/command"
	"github.com/mpiport/mpiport/internal/dev/develop"
	"github.com/mpiport/mpiport/internal/dev/faults"
)

// Setup installs what this machine lacks for the builds on the same command line, or with none for every platform.
func Setup() error {
	return run(append([]string{"doctor", "--install", "--"}, develop.PlatformsOf(os.Args[1:])...)...)
}

// Build builds and smoke-tests a platform's stacks.
type Build mg.Namespace

// Aarch64 builds and tests the stacks for the Juno board, and so for any ARMv8.
func (Build) Aarch64() error { return run("build", "aarch64") }

// X86_64 builds and tests the stacks for 64-bit x86.
func (Build) X86_64() error { return run("build", "x86_64") } //nolint:revive // the target's name

// I686 builds and tests the stacks for 32-bit x86.
func (Build) I686() error { return run("build", "i686") }

// Platform builds and tests the stacks for any platform: mage build:platform riscv64.
func (Build) Platform(name string) error { return run("build", name) }

// Probe measures this machine, or with -on=NODE and -platform=NAME another.
func Probe(on, platform *string) error {
	return run(slices.Concat([]string{"probe"}, flag("on", on), given(platform))...)
}

// Matrix builds and tests every cell, or those of -platform=NAME, -stack=NAME, -shard=I/N and -changedSince=REF, with -on=NODE.
func Matrix(platform, stack, shard, changedSince, on *string) error {
	return run(slices.Concat([]string{"matrix", "run"},
		flag("platform", platform), flag("stack", stack), flag("shard", shard), flag("changed-since", changedSince), flag("on", on))...)
}

// Dist makes the release archives and their checksums, in dist/.
func Dist() error { return develop.Dist() }

// Binaries builds mpiport, and mpiprobe for every architecture, into bin/.
func Binaries() error { return develop.Binaries() }

// Test installs what the tests need, and runs them.
func Test() error { return develop.Test() }

// Lint runs go vet and golangci-lint.
func Lint() error { return develop.Lint() }

// Bench times mpiport against a build by hand, for -platform=NAME (aarch64) and -stack=NAME (all).
func Bench(platform, stack *string) error {
	return develop.Bench(or(platform, develop.BenchPlatform), given(stack))
}

// Faults prints the share of planted faults that the smoke tests catch, of all or of the globs in MPIPORT_FAULTS.
func Faults() error { return faults.Main() }

func run(args ...string) error {
	// An error would make mage print a second message, and lose status 130.
	if status := command.Main(args); status != 0 {
		os.Exit(status)
	}
	return nil
}

func or(value *string, otherwise string) string { return append(given(value), otherwise)[0] }

func flag(name string, value *string) []string {
	if value == nil {
		return nil
	}
	return []string{"--" + name + "=" + *value}
}

func given(value *string) []string {
	if value == nil {
		return nil
	}
	return []string{*value}
}

// mage does not pass SIGTERM on to this program, its child.
func init() { _ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGTERM), 0, 0, 0) }
