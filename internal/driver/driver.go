// Package driver joins the steps into the flows that commands run:
// plan, source, build, install, probe, smoke, report.
package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/build/toolchain"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/plan"
)

// Driver is the data and the directories that a command works with.
type Driver struct {
	Catalog *catalog.Catalog
	// Checkout is the mpiport checkout whose data is read, or "".
	Checkout string
	Home     home.Home
	Host     plan.Host
	Progress io.Writer
}

// New loads the data, with the site directories on top.
func New(sites []string, progress io.Writer) (*Driver, error) {
	d := &Driver{Progress: progress, Host: plan.Host{Arch: architecture.OfThisMachine(), FortranAccepts: toolchain.FortranAccepts, HasFortranHeader: toolchain.HasFortranHeader, Has: func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}}}
	if dir, err := os.Getwd(); err == nil {
		d.Checkout, d.Host.WorkDir = catalog.FindCheckout(dir), dir
	}
	var err error
	if d.Catalog, err = catalog.LoadFrom(d.Checkout, sites); err != nil {
		return nil, err
	}
	for _, warning := range d.Catalog.Warnings() {
		d.say("%s", warning)
	}
	d.Home, err = home.FromEnv()
	return d, err
}

func (d *Driver) platform(name string) (*platform.Platform, error) {
	return d.Catalog.Platform(name, d.Host.Arch)
}

func (d *Driver) say(format string, args ...any) { fmt.Fprintf(d.Progress, format+"\n", args...) }

func (d *Driver) useHome(ctx context.Context) (*fsutil.Lock, error) {
	return d.Home.Use(ctx, func() { d.say("waiting for mpiport clean to finish") })
}
