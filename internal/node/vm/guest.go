// Package vm boots a Linux guest under QEMU's software emulation, without root.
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
	// Probe is a static program for the guest, which has it at ProbePath.
	Probe    string
	Settings Settings
	CacheDir string
	Progress io.Writer
	// BootPatience is how long a boot may take before it counts as hung. Zero means two minutes.
	BootPatience time.Duration
}

// Guest is a running virtual machine. Its methods may be called concurrently.
type Guest struct {
	settings Settings
	patience atomic.Int64
	work     *workspace
	shares   shares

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

// Boot makes the image if it is not cached, and returns once the guest is set up.
func Boot(ctx context.Context, config Config) (*Guest, error) {
	if !installed(config.qemu()) {
		return nil, fmt.Errorf("%s is not installed; mpiport doctor names its package", config.qemu())
	}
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
	guest := &Guest{
		settings: config.Settings,
		work:     work,
		shares:   newShares(image.root),
		answers:  make(chan answer),
	}
	if err := guest.start(config, image); err != nil {
		return nil, errors.Join(err, guest.release())
	}
	guest.SetPatience(cmp.Or(config.BootPatience, 2*time.Minute))
	if err := guest.awaitBoot(ctx); err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), guest.Close())
	}
	guest.SetPatience(30 * time.Second)
	go guest.watch()
	return guest, nil
}

func (g *Guest) start(config Config, image image) error {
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
	g.exited, err = startTied(g.qemu)
	return err
}

func (g *Guest) awaitBoot(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { g.stop(ctx.Err()) })()
	go g.readAnswers()
	if err := g.await(); err != nil {
		return fmt.Errorf("while booting, %w", err)
	}
	return g.setUp(ctx)
}

// stop kills QEMU and waits for it. The first cause stands.
func (g *Guest) stop(cause error) {
	g.stopping.Do(func() {
		g.cause = cause
		_ = g.qemu.Process.Kill()
	})
	<-g.exited
}

// Err is nil while the guest runs. Afterwards it says why it ended, with the end of its console.
func (g *Guest) Err() error {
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

// Check waits for a sign of life, and returns Err if none comes.
func (g *Guest) Check() error { return g.ask("") }

// Explain returns why the guest ended, if it is dead or hung and so caused
// err. Otherwise it returns err with the end of the console.
func (g *Guest) Explain(err error) error {
	if ended := g.Check(); ended != nil {
		return ended
	}
	return fmt.Errorf("%w; %s", err, g.console.report())
}

// Close ends the guest at once: it holds nothing that must be saved.
func (g *Guest) Close() error {
	g.stop(errClosed)
	g.shares.mutex.Lock()
	defer g.shares.mutex.Unlock()
	return g.release()
}

func (g *Guest) release() error {
	_ = g.control.Close()
	_ = g.agent.Close()
	return g.work.remove()
}
