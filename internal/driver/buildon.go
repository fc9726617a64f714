package driver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/command/matrix"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// Elsewhere has a build done by an mpiport on another host.
type Elsewhere struct {
	// Node is --build-on.
	Node string
	// Flags are those of the build that mean the same there, and Files those that name a file of this machine.
	Flags []string
	Files map[string]string
	Sites []string
}

// BuildOn builds and tests natively on a node's first host, and brings each install that passed into this home.
func (d *Driver) BuildOn(ctx context.Context, req Build, there Elsewhere) (r report.Cells, err error) {
	on := On{Spec: there.Node, Nodes: 1, Slurm: req.Slurm}
	if slices.ContainsFunc(there.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--jobs=") }) {
		on.PerNode = req.Jobs
	}
	if req.Prefix != "" && !filepath.IsAbs(req.Prefix) {
		return r, usage.Errorf("--prefix %s: with --build-on it is a path on that host, so give the whole of it", req.Prefix)
	}
	if err := errors.Join(req.Check(), req.on().check(), on.check()); err != nil {
		return r, err
	}
	if !on.isRemote() {
		return r, usage.Errorf("--build-on %s: name a host with its own compiler, as ssh:HOST or slurm[:PARTITION]", there.Node)
	}
	// A wrong name is refused before any node is waited for.
	if _, err := d.planFor(req.Cells, d.Host.Arch); err != nil {
		return r, err
	}
	lock, err := d.useHome(ctx)
	if err != nil {
		return r, err
	}
	defer lock.Release()
	n, err := d.open(ctx, nil, on)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	arch, err := archOf(ctx, n)
	if err != nil {
		return r, err
	}
	plans, err := d.planFor(req.Cells, arch)
	if err != nil {
		return r, err
	}
	if p := plans[0].Platform; p.Arch != arch && !slices.Contains(p.RunsOn, arch) {
		return r, usage.Errorf("--build-on %s is %s, and platform %s is %s; name a node of that architecture, or leave the flag out for a cross build", there.Node, arch, p.Name, p.Arch)
	}
	luggage, err := os.MkdirTemp(d.Home.Cache(), "build-on-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(luggage)
	job, shared, err := d.packLuggage(ctx, n, luggage, arch, plans, there)
	if err != nil {
		return r, err
	}
	if r, err = d.runBuild(ctx, n, job); err != nil {
		return r, err
	}
	for _, c := range r.Cells {
		c.BuiltOn = n.Hosts()[0]
		if c.Node == "local" {
			c.Node = n.Name()
		}
		if !shared && (c.Verdict == result.Pass || c.Verdict == result.Built) {
			if err := d.bringBack(ctx, n, c, req.Prefix != ""); err != nil {
				fail(c, "copy-failed", err)
			}
		} else if !shared && c.Verdict == result.Fail {
			if err := d.bringLogs(ctx, n, c); err != nil {
				d.say("the logs of %s stay on %s: %v", c.Stack, c.BuiltOn, err)
			}
		}
	}
	return r, d.packIfAsked(ctx, req, r)
}

// planFor plans as a host of that architecture would, but for what only that host can say.
func (d *Driver) planFor(cells Cells, arch string) ([]*plan.Plan, error) {
	p, err := d.Catalog.Platform(cells.Platform, arch)
	if err != nil {
		return nil, err
	}
	cells.WithoutPatches = nil
	return plan.Resolve(d.Catalog, plan.Request{Selection: cells.Selection, Platform: p, Host: matrix.AnyHost(arch)})
}

func archOf(ctx context.Context, n node.Node) (string, error) {
	measured, err := survey.Probe(ctx, n, survey.Options{})
	if err != nil {
		return "", err
	}
	if host := measured.Nodes[0]; host.Error != "" {
		return "", fmt.Errorf("%s: %s", host.Name, host.Error)
	}
	return measured.Nodes[0].Facts.Arch, nil
}

func (d *Driver) runBuild(ctx context.Context, n node.Node, job node.Job) (r report.Cells, err error) {
	var output bytes.Buffer
	job.Output, job.Errors = &output, d.Progress
	exit, err := n.Run(ctx, job)
	switch {
	case err != nil:
		return r, err
	case exit.Code == 2:
		return r, usage.Errorf("the build was refused on %s, for the reason above", n.Hosts()[0])
	case json.Unmarshal(output.Bytes(), &r) != nil || r.Schema != result.Schema:
		return r, fmt.Errorf("mpiport on %s ended with status %d, and gave no report", n.Hosts()[0], exit.Code)
	}
	return r, nil
}

// bringBack copies a cell's install from a host that does not share the home.
func (d *Driver) bringBack(ctx context.Context, n node.Node, c *result.Cell, ownPrefix bool) error {
	slot := install.Slot{Prefix: filepath.Join(d.Home.Installs(), c.Platform, c.Stack+"-"+c.Version+"-on-"+c.BuiltOn)}
	if !ownPrefix {
		slot.Prefix = filepath.Join(filepath.Dir(slot.Prefix), filepath.Base(c.Prefix))
	} else if sharesInstall(ctx, n, c.Prefix) {
		return nil
	}
	tarball, err := os.CreateTemp(d.Home.Cache(), "from-node-")
	if err != nil {
		return err
	}
	defer os.Remove(tarball.Name())
	var complaints bytes.Buffer
	exit, err := n.Run(ctx, node.Job{Args: []string{"tar", "-C", c.Prefix, "-cf", "-", "."}, Output: tarball, Errors: &complaints})
	if err = errors.Join(err, tarball.Close()); err != nil {
		return err
	}
	if exit != (node.Exit{}) {
		return fmt.Errorf("the install is at %s on %s, where tar failed: %s", c.Prefix, c.BuiltOn, strings.TrimSpace(complaints.String()))
	}
	lock := slot.Lock()
	if err := lock.Take(ctx, func() { d.say("waiting for another run that uses %s", slot.Prefix) }); err != nil {
		return err
	}
	defer lock.Release()
	if err := errors.Join(slot.CheckFree(), slot.CheckReplaceable()); err != nil {
		return err
	}
	if err := slot.Discard(slot.Candidate()); err != nil {
		return err
	}
	// The directory's marker comes with it.
	if err := archive.Unpack(ctx, tarball.Name(), slot.Candidate()); err != nil {
		return err
	}
	d.say("%s is at %s on %s, and a copy is here", c.Stack, c.Prefix, c.BuiltOn)
	c.Prefix = slot.Prefix
	return slot.Publish()
}

// bringLogs copies the logs of what failed from a host that does not share the home, and has the cell name the copies.
func (d *Driver) bringLogs(ctx context.Context, n node.Node, c *result.Cell) error {
	dir := filepath.Join(d.Home.Results(), home.WorkName(c.Platform+"."+c.Stack+"-"+c.Version, c.BuiltOn+":"+c.Logs))
	if err := fsutil.Renew(dir); err != nil {
		return err
	}
	for _, log := range c.FailureLogs() {
		here := filepath.Join(dir, filepath.Base(*log))
		if !fsutil.Exists(here) {
			var text bytes.Buffer
			exit, err := n.Run(ctx, node.Job{Args: []string{"tail", "-c", strconv.Itoa(runs.MaxLogBytes), *log}, Output: &text})
			if err != nil || exit != (node.Exit{}) {
				return cmp.Or(err, errors.New(strings.TrimSpace(text.String())))
			}
			if err := os.WriteFile(here, text.Bytes(), 0o666); err != nil {
				return err
			}
		}
		*log = here
	}
	c.Logs = dir
	return nil
}

// sharesInstall tells a prefix that the host shares from another install at the same path.
func sharesInstall(ctx context.Context, n node.Node, prefix string) bool {
	manifest := filepath.Join(prefix, install.ManifestName)
	here, err := os.ReadFile(manifest)
	if err != nil {
		return false
	}
	var there bytes.Buffer
	_, err = n.Run(ctx, node.Job{Args: []string{"cat", manifest}, Output: &there})
	return err == nil && bytes.Equal(here, there.Bytes())
}
