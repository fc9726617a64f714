// Package node runs commands in the places that --on can name.
package node

import (
	"context"
	"io"
	"time"

	"github.com/mpiport/mpiport/internal/node/agent"
)

// Node is an open set of hosts. Its methods may be called concurrently.
type Node interface {
	// Name is what results call the node: "local", "qemu-user", "vm:yama=2", "ssh:n[01-02]".
	Name() string
	Emulated() bool
	// Hosts has one entry for a node that is a single machine.
	Hosts() []string
	// Provide makes a local directory readable on every host, all at one path,
	// which it returns. That is dir itself where the hosts share it.
	Provide(ctx context.Context, dir string) (string, error)
	// Run runs a job to its end. An error means that the node failed, or that
	// ctx ended; a job that fails is an Exit. However Run returns, none of the
	// job's processes is alive and its directories and shared-memory files are gone.
	Run(ctx context.Context, job Job) (Exit, error)
	Close() error
}

// A node replaces these marks in a job's Args and in the values of its Env.
const (
	// ScratchMark is an empty, writable directory with a short path, on each host
	// of the job. It is also the job's working directory and TMPDIR.
	ScratchMark = "{scratch}"
	// SharedMemoryMark is an empty directory under /dev/shm, on each host of the job.
	SharedMemoryMark = "{shm}"
	// RemoteShellMark is a program that a launcher can call as it would ssh, to
	// start a command on another host of the job: PROGRAM [OPTION...] HOST COMMAND...
	RemoteShellMark = "{rsh}"
	// ProbeMark is the mpiprobe for the architecture that the host's jobs run as.
	ProbeMark = "{probe}"
)

// Job is a command and all that it starts.
type Job struct {
	// Hosts are those that the job may use. The command starts on the first.
	// Empty means the node's first host.
	Hosts []string
	Args  []string
	// Env holds NAME=value pairs, on top of the host's own environment.
	Env []string
	// Files are written to the scratch directory before the command starts: text by name.
	Files map[string]string
	// Output receives standard output and standard error, as they are written.
	Output io.Writer
	// Errors, if set, receives standard error instead.
	Errors io.Writer
	// Timeout, if set, bounds the wait for a host's answer, and then the command.
	// Compiling a probe counts towards neither.
	Timeout time.Duration
	// Examine, if set, lets ranks dump core. It is called if the command fails or ctx ends, while
	// the job's files, and any processes that have outlived the command, are still there.
	Examine func(scenes []Scene)
}

// Scene is what is left of a job on one host.
type Scene struct {
	Host string
	*agent.Session
}

// MarkOutsiders in a job's Env has the node treat as the job's any process of the user's that holds it.
// It is for ranks that a daemon starts, such as Slurm's.
const MarkOutsiders = agent.JobVariable + "=" + ScratchMark

// Exit is how a job's command ended.
type Exit struct {
	// Code is as a shell gives it: 127 for a missing program, 128 plus a signal's number.
	Code int
	// Signal names the signal that killed it, such as "SIGSEGV", if one did.
	Signal string
}

// Target is what a node needs to know of the programs that it is to run.
// The zero value stands for this machine's own programs.
type Target struct {
	// Arch is spelled as uname -m does: aarch64, x86_64, i686.
	Arch string
	// RunsOn lists the other architectures that run these programs natively.
	RunsOn []string
	// Loader is the programs' ELF interpreter, such as /lib/ld-linux-aarch64.so.1.
	Loader string
	// Sysroot holds Loader and the C library. It is empty for a native toolchain.
	Sysroot  string
	Emulator Emulator
	VM       VM
}

// Emulator is a platform's [emulator] table.
type Emulator struct {
	// Arch is QEMU's name for the architecture, as in qemu-ARCH and qemu-system-ARCH.
	Arch string `toml:"arch"`
	// CPU is the value for QEMU's -cpu.
	CPU string `toml:"cpu"`
}

// VM is a platform's [vm] table. A platform without Machine has no virtual node.
type VM struct {
	// Machine is the value for QEMU's -M.
	Machine string `toml:"machine"`
	Console string `toml:"console"`
	// DebianArch and KernelPackage choose the distribution's kernel and libraries.
	DebianArch    string `toml:"debian_arch"`
	KernelPackage string `toml:"kernel_package"`
	// Kernel, Modules and Sysroot are paths that replace the distribution's.
	Kernel  string `toml:"kernel"`
	Modules string `toml:"modules"`
	Sysroot string `toml:"sysroot"`
}

// Options are the settings for opening a node.
type Options struct {
	Target Target
	// CacheDir keeps what is made once, such as VM images and foreign probes.
	CacheDir string
	// Nodes is how many hosts are wanted. Zero means all that the node names,
	// or one in a new Slurm allocation.
	Nodes int
	// PerNode is how many ranks each host is to hold, for a batch system's request.
	PerNode int
	Slurm   Slurm
	// Progress receives lines for a person: waiting in a queue, a fall-back.
	Progress io.Writer
}

// Slurm holds what a new allocation asks for.
type Slurm struct {
	Account, QOS, Reservation string
	TimeLimit                 time.Duration
	// OwnJob, if set, names a new job, which is asked for even from inside another.
	OwnJob string
}
