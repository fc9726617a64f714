package driver

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/version"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/portcheck"
)

// examine makes the port checks of which the job's install has no current record.
func (d *Driver) examine(ctx context.Context, j job) error {
	c := j.cell
	m, err := install.ReadManifest(c.Prefix)
	if err != nil {
		return err
	}
	release := func() {}
	defer func() { release() }()
	*j.checks, err = portcheck.Examine(ctx, portcheck.Request{
		Checks: j.plan.Checks, Fences: j.plan.Platform.Fences, Recorded: m.Checks,
		Prefix: c.Prefix, WorkDir: filepath.Join(d.resultsOf(j), "checks"),
		OpenTree: func() (portcheck.Tree, error) {
			tree, unlock, err := build.OpenTree(ctx, d.Home, j.plan, j.slot, m, len(c.BuiltBecause) > 0)
			if err != nil {
				return portcheck.Tree{}, err
			}
			release = unlock
			return portcheck.Tree{Source: tree.Source, Objects: tree.Objects, Env: tree.Env}, fsutil.Claim(d.resultsOf(j))
		},
	})
	if err == nil {
		d.recordChecks(c.Prefix, *j.checks)
	}
	return err
}

func (d *Driver) recordChecks(prefix string, records []result.CheckRecord) {
	if err := install.RecordChecks(prefix, records); err != nil {
		d.say("the port checks could not be noted in the manifest: %v", err)
	}
}

// runCounters runs the timers of a cell that has been examined.
func (d *Driver) runCounters(ctx context.Context, n node.Node, prefix string, records []result.CheckRecord) {
	for i, record := range records {
		if !portcheck.Runnable(record) {
			continue
		}
		if record = portcheck.RunCounter(ctx, n, nil, prefix, record); ctx.Err() != nil {
			return
		}
		records[i] = record
		d.recordChecks(prefix, records)
	}
}

// judgeChecks puts the checks into the cell's report, where one that has failed fails the cell.
// It comes after the smoke tests, which set the verdict and the findings afresh.
func (d *Driver) judgeChecks(j job) {
	for _, record := range *j.checks {
		var peers []install.Manifest
		if record.Name == result.LayoutCheck && len(record.Types) > 0 {
			peers = d.peersOf(j, record.Subject)
		}
		for _, peer := range peers {
			reportCheck(j.cell, portcheck.CompareLayout(record, j.cell.Platform, peer.Checks, peer.Platform))
		}
		if len(peers) == 0 {
			reportCheck(j.cell, record)
		}
	}
}

func reportCheck(c *result.Cell, record result.CheckRecord) {
	c.Checks = append(c.Checks, record.Check)
	if record.Verdict == result.Fail {
		c.Verdict, c.Findings = result.Fail, append(c.Findings, portcheck.Finding(record))
	}
}

// checkLayouts compares the wire structures of a mixed job's two installs, by their records alone.
// Like judgeChecks, it comes after the smoke tests.
func (d *Driver) checkLayouts(c *result.Cell, prefix, otherPrefix string) {
	// An install that is not ours has no manifest, and so no record.
	mine, _ := install.ReadManifest(prefix)
	other, _ := install.ReadManifest(otherPrefix)
	for _, side := range []struct {
		prefix  string
		records []result.CheckRecord
	}{{prefix, mine.Checks}, {otherPrefix, other.Checks}} {
		if !slices.ContainsFunc(side.records, func(r result.CheckRecord) bool { return r.Name == result.LayoutCheck }) {
			c.Checks = append(c.Checks, result.Check{
				Name: result.LayoutCheck, Subject: "wire structures", Verdict: result.Skip,
				Detail: side.prefix + " has no record of them; mpiport build makes one, where the recipe has a layout check",
			})
			return
		}
	}
	for _, record := range mine.Checks {
		if record.Name == result.LayoutCheck {
			reportCheck(c, portcheck.CompareLayout(record, mine.Platform, other.Checks, other.Platform))
		}
	}
}

// peersOf finds, for each other platform, the newest install in the home that is meant to share a job with this one.
func (d *Driver) peersOf(j job, subject string) (peers []install.Manifest) {
	platforms, _ := os.ReadDir(d.Home.Installs()) // no directory, no installs
	for _, platform := range platforms {
		if platform.Name() == j.plan.Platform.Name {
			continue
		}
		var newest install.Manifest
		dir := filepath.Join(d.Home.Installs(), platform.Name())
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), j.plan.Series()) || install.IsReplaced(entry.Name()) {
				continue
			}
			m, err := install.ReadManifest(filepath.Join(dir, entry.Name()))
			measured := slices.ContainsFunc(m.Checks, func(r result.CheckRecord) bool { return r.Subject == subject && len(r.Types) > 0 })
			if err == nil && measured && isLike(j.plan, m) && m.Built.After(newest.Built) {
				newest = m
			}
		}
		if newest.Platform != "" {
			peers = append(peers, newest)
		}
	}
	return peers
}

// isLike keeps a build from being failed by an experiment with --without-patch, or by an older edit of one of its patches.
func isLike(p *plan.Plan, m install.Manifest) bool {
	for _, patch := range p.Patches {
		if slices.ContainsFunc(m.Patches, func(other install.Patch) bool { return other.Name == patch.Name && other.SHA256 != patch.SHA256 }) {
			return false
		}
	}
	return version.Compare(m.Version, p.Release.Version) == 0 && leavesOutTheSame(m, p)
}
