// Package vm is the node that boots a Linux guest under QEMU's software emulation, without root.
package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node/connect"
)

const (
	initramfsName = "initramfs"
	shareName     = "share"
)

// Config describes a guest.
type Config struct {
	// Arch, CPU and Machine are as QEMU spells them.
	Arch, CPU, Machine string
	Console            string
	// DebianArch and KernelPackage choose what is taken from Debian.
	DebianArch, KernelPackage string
	// Kernel, Modules and Sysroot are paths that replace Debian's.
	Kernel, Modules, Sysroot string
	// ToolchainSysroot holds the libraries that programs were linked to. It is
	// empty for the host's own. Loader is their ELF interpreter, if known.
	ToolchainSysroot, Loader string
	// Emulator is QEMU's program, by default the one for Arch on the PATH of Env, which is QEMU's environment.
	Emulator string
	Env      process.Env
	// Probe is a static program for the guest, which has it at probePath.
	Probe    string
	Settings nodespec.VMSettings
	CacheDir string
	Progress io.Writer
	// BootTimeout is how long a boot may take before it counts as hung. Zero means two minutes.
	BootTimeout time.Duration
}

// guest is a running virtual machine. Its methods may be called concurrently.
type guest struct {
	settings    nodespec.VMSettings
	hangTimeout atomic.Int64
	work        *workspace
	shares      shares

	qemu           *exec.Cmd
	exited         <-chan struct{}
	console        console
	control, agent *os.File

	asking  sync.Mutex
	answers chan answer

	stopping sync.Once
	cause    error
}

var errClosed = errors.New("the guest was closed")

// boot makes the image if it is not cached, and returns once the guest is set up.
func boot(ctx context.Context, config Config) (*guest, error) {
	var err error
	if config.CacheDir, err = filepath.Abs(config.CacheDir); err != nil {
		return nil, err
	}
	image, err := makeImage(ctx, config)
	if err != nil {
		return nil, err
	}
	work, err := newWorkspace(ctx, config.CacheDir)
	if err != nil {
		return nil, err
	}
	g := &guest{
		settings: config.Settings,
		work:     work,
		shares:   newShares(image.root),
		answers:  make(chan answer),
	}
	if err := g.start(config, image); err != nil {
		return nil, errors.Join(err, g.release())
	}
	g.setHangTimeout(cmp.Or(config.BootTimeout, 2*time.Minute))
	if err := g.awaitBoot(ctx); err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), g.close())
	}
	g.setHangTimeout(30 * time.Second)
	go g.watch()
	return g, nil
}

func (g *guest) start(config Config, image image) error {
	if err := image.root.save(g.work.path(initramfsName)); err != nil {
		return err
	}
	if err := makeReadableDir(g.work.path(shareName)); err != nil {
		return err
	}
	g.qemu = qemuCommand(config, image.kernel, g.work)
	g.qemu.Stdout, g.qemu.Stderr = &g.console, &g.console
	for _, port := range []**os.File{&g.control, &g.agent} {
		ours, qemus, err := newPort()
		if err != nil {
			return err
		}
		defer qemus.Close()
		*port = ours
		g.qemu.ExtraFiles = append(g.qemu.ExtraFiles, qemus)
	}
	var err error
	g.exited, err = connect.StartWithPdeathsig(g.qemu)
	return err
}

func (g *guest) awaitBoot(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { g.stop(ctx.Err()) })()
	go g.readAnswers()
	if err := g.await(); err != nil {
		return fmt.Errorf("while booting, %w", err)
	}
	return g.setUp(ctx)
}

// stop kills QEMU and waits for it. The first cause stands.
func (g *guest) stop(cause error) {
	g.stopping.Do(func() {
		g.cause = cause
		_ = g.qemu.Process.Kill()
	})
	<-g.exited
}

// err is nil while the guest runs. Afterwards it says why it ended, with the end of its console.
func (g *guest) err() error {
	select {
	case <-g.exited:
	default:
		return nil
	}
	g.stop(fmt.Errorf("the guest stopped (%s: %s)", g.qemu.Args[0], g.qemu.ProcessState))
	switch {
	case errors.Is(g.cause, errClosed):
		return errClosed
	case g.console.showsPanic():
		return fmt.Errorf("the guest's kernel panicked; %s", g.console.report())
	}
	return fmt.Errorf("%w; %s", g.cause, g.console.report())
}

// check waits for a sign of life, and returns err if none comes.
func (g *guest) check() error { return g.ask("") }

// explain returns why the guest ended, if it is dead or hung and so caused
// err. Otherwise it returns err with the end of the console.
func (g *guest) explain(err error) error {
	if ended := g.check(); ended != nil {
		return ended
	}
	return fmt.Errorf("%w; %s", err, g.console.report())
}

// close ends the guest at once: it holds nothing that must be saved.
func (g *guest) close() error {
	g.stop(errClosed)
	g.shares.mutex.Lock()
	defer g.shares.mutex.Unlock()
	return g.release()
}

func (g *guest) release() error {
	_ = g.control.Close()
	_ = g.agent.Close()
	return g.work.remove()
}
