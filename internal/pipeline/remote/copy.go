package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// copyInstall copies a cell's install from a host that does not share the home.
func copyInstall(ctx context.Context, w *workspace.Workspace, n node.Node, c *result.Cell, ownPrefix bool) error {
	slot := install.Slot{Prefix: filepath.Join(w.Home.Installs(), c.Platform, c.Stack+"-"+c.Version+"-on-"+c.BuiltOn)}
	if !ownPrefix {
		slot.Prefix = filepath.Join(filepath.Dir(slot.Prefix), filepath.Base(c.Prefix))
	} else if sharesInstall(ctx, n, c.Prefix) {
		return nil
	}
	tarball, err := os.CreateTemp(w.Home.Cache(), "from-node-")
	if err != nil {
		return err
	}
	defer os.Remove(tarball.Name())
	var stderr bytes.Buffer
	exit, err := n.Run(ctx, node.Job{Args: []string{"tar", "-C", c.Prefix, "-cf", "-", "."}, Output: tarball, Errors: &stderr})
	if err = errors.Join(err, tarball.Close()); err != nil {
		return err
	}
	if exit != (node.Exit{}) {
		return fmt.Errorf("the install is at %s on %s, where tar failed: %s", c.Prefix, c.BuiltOn, strings.TrimSpace(stderr.String()))
	}
	lock := slot.Lock()
	if err := lock.Take(ctx, func() { w.Say("waiting for another run that uses %s", slot.Prefix) }); err != nil {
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
	w.Say("%s is at %s on %s, and a copy is here", c.Stack, c.Prefix, c.BuiltOn)
	c.Prefix = slot.Prefix
	return slot.Publish()
}

// copyLogs copies the logs of what failed from a host that does not share the home, and has the cell name the copies.
func copyLogs(ctx context.Context, w *workspace.Workspace, n node.Node, c *result.Cell) error {
	dir := filepath.Join(w.Home.Results(), home.WorkName(c.Platform+"."+c.Stack+"-"+c.Version, c.BuiltOn+":"+c.Logs))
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
