package pipeline

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// Refused is the finding for a cell whose part of the call was wrong.
const Refused = "refused"

// Cell is one stack on one platform, on its way through the flow. The steps note what they see, and Report draws the verdict.
type Cell struct {
	// Plan and Slot are unset for an MPI that was named by its prefix.
	Plan *plan.Plan
	Slot install.Slot
	// Platform is nil for such an MPI on a machine that has no platform.
	Platform *platform.Platform
	// Install has no Prefix until it is built or found.
	Install install.Install
	// Logs is the directory of its logs.
	Logs string

	// found is the manifest of an install that this run did not plan and build, which the data may no longer describe.
	found   *install.Manifest
	built   *build.Result
	seconds float64
	// portChecks are the install's records, and checks what comes of them beside its peers'.
	portChecks, checks []result.CheckRecord
	tested             *tested
	earlier            earlier
	features           []result.Feature
	// missing are the features that it lacks, and notes the findings that decide nothing.
	missing, notes []finding.Finding

	failure   error
	failureID string
}

// tested is a cell's time on the node.
type tested struct {
	node     string
	emulated bool
	hosts    []facts.Node
	seconds  float64
	// logs is the directory of this run.
	logs string
	// smoke is nil if no test ran.
	smoke *result.Smoke
}

// NewCell is a planned cell. Its install goes to prefix, or without one below the home.
func NewCell(w *workspace.Workspace, p *plan.Plan, prefix string) (*Cell, error) {
	slot := install.Slot{Prefix: p.PrefixIn(w.Home.Installs())}
	if prefix != "" {
		whole, err := filepath.Abs(prefix)
		if err != nil {
			return nil, err
		}
		// Publishing renames the prefix, which must not turn a user's link into a directory.
		slot.Prefix = home.Physical(whole)
	}
	t := p.Toolchain
	return &Cell{
		Plan: p.In(w.Home.Installs()), Slot: slot, Platform: p.Platform,
		Install: install.Install{Recipe: p.Recipe, Version: p.Release.Version, Options: p.Options, Cross: t.Cross, CC: t.CC, FC: t.FC},
	}, nil
}

// Unsupported reports whether the data rules the cell out.
func (c *Cell) Unsupported() bool { return c.Plan != nil && c.Plan.Unsupported != nil }

// isLibrary reports whether the cell is no MPI. It is then done once it is built.
func (c *Cell) isLibrary() bool { return c.Install.Recipe.IsLibrary }

// Title names the cell in messages.
func (c *Cell) Title() string { return c.Install.Recipe.Name + " " + c.Install.Version.String() }

// PlatformName is empty for a cell without a platform.
func (c *Cell) PlatformName() string {
	if c.Platform == nil {
		return ""
	}
	return c.Platform.Name
}

// Use points a planned cell at the install in dir, as that was made.
func (c *Cell) Use(ctx context.Context, w *workspace.Workspace, dir string) error {
	m, err := install.ReadManifest(dir)
	if err != nil {
		return err
	}
	c.found, c.Install.Options, c.Logs = &m, m.Options, logsOf(w, c)
	c.installAt(ctx, dir)
	return nil
}

func (c *Cell) installAt(ctx context.Context, dir string) {
	c.Install.Prefix = dir
	c.Install = c.Install.WithModules(ctx, c.Platform.Toolchain.Modules...)
}

func logsOf(w *workspace.Workspace, c *Cell) string {
	return filepath.Join(w.Home.Results(), build.TreeName(c.Plan, c.Slot))
}

func (c *Cell) fail(id string, err error) {
	c.failure, c.failureID = err, FailureID(id, err)
}

// FailureID is id, unless the error is the caller's or the node's, and so not the stack's.
func FailureID(id string, err error) string {
	if usage.Is(err) {
		return Refused
	}
	if _, ofNode := errors.AsType[*node.Error](err); ofNode {
		return nodeFailed
	}
	return id
}

func (c *Cell) verdict() result.Verdict {
	switch smoked := c.tested != nil && c.tested.smoke != nil; {
	case c.Unsupported():
		return result.Unsupported
	case c.failure != nil, len(c.missing) > 0, smoked && !c.tested.smoke.Passed(),
		slices.ContainsFunc(c.checks, func(r result.CheckRecord) bool { return r.Verdict == result.Fail }):
		return result.Fail
	case smoked:
		return result.Pass
	case c.Install.Prefix != "":
		return result.Built
	}
	return result.Planned
}
