package driver

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/pack"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// packIfAsked makes a tarball of each install that has not failed.
func (d *Driver) packIfAsked(ctx context.Context, req Build, built report.Cells) (err error) {
	if req.PackageDir == "" {
		return nil
	}
	var target facts.Report
	if req.FactsFile != "" {
		if target, err = readFacts(req.FactsFile); err != nil {
			return err
		}
	}
	for _, c := range built.Cells {
		if c.Verdict != result.Pass && c.Verdict != result.Built {
			continue
		}
		if err := d.pack(ctx, c, req.PackageDir, target.Nodes); err != nil {
			fail(c, "package-failed", err)
		}
	}
	return ctx.Err()
}

func (d *Driver) pack(ctx context.Context, c *result.Cell, dir string, hosts []facts.Node) error {
	s, err := d.identify(ctx, Cells{Prefix: c.Prefix})
	if err != nil {
		return err
	}
	m, err := install.ReadManifest(c.Prefix)
	if err != nil {
		return err
	}
	settings, err := settingsOf(s.install, m, hosts, true)
	if err != nil {
		return err
	}
	top := c.Stack + "-" + c.Version
	if name := filepath.Base(c.Prefix); strings.HasPrefix(name, top) {
		top = name
	}
	top += "-" + c.Platform
	file, err := filepath.Abs(filepath.Join(dir, top+".tar.gz"))
	if err != nil {
		return err
	}
	if err := pack.Write(file, top, settings); err != nil {
		return err
	}
	c.Package = file
	var outside []string
	for _, library := range needsOf(s.install).Libraries {
		outside = append(outside, library.Name)
	}
	d.say("%s needs of its node: %s", filepath.Base(file), strings.Join(outside, ", "))
	return nil
}
