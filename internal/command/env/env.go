package env

import (
	"context"
	"io"
	"slices"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/userenv"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/result"
)

// Report is what env prints.
type Report struct {
	Schema int `json:"schema"`
	userenv.Settings

	install  install.Install
	manifest install.Manifest
	platform *platform.Platform
}

// formats lists all that env prints.
func formats() []string { return append(userenv.Formats(), "cmake", "meson", "spack") }

func (r Report) write(ctx context.Context, out io.Writer, w *workspace.Workspace, format string, on nodespec.Spec) error {
	if slices.Contains(userenv.Formats(), format) {
		return r.Write(out, format)
	}
	if format == "spack" {
		return r.machine().WriteSpack(out, r.install)
	}
	project, err := r.project(ctx, w, on)
	switch {
	case err != nil:
		return err
	case format == "cmake":
		return project.WriteCMake(out)
	}
	return project.WriteMeson(out)
}

// run works out what users need to use an install, on the nodes of q.FactsFile or of on.
func run(ctx context.Context, w *workspace.Workspace, q pipeline.Query, on testbed.On) (Report, error) {
	var bed *testbed.Testbed
	if q.Prefix == "" {
		cells, planned, err := pipeline.Plan(ctx, w, q, on)
		if err != nil {
			return Report{}, err
		}
		bed = planned
		defer bed.Close()
		if q.Prefix, err = publishedPrefix(w, cells, q); err != nil {
			return Report{}, err
		}
	}
	c, err := pipeline.Identify(ctx, w, q)
	if err != nil {
		return Report{}, err
	}
	if bed == nil {
		bed = testbed.New(w, c.Platform, on)
		defer bed.Close()
	}
	// This machine is taken for the users' unless told otherwise, if it can run their programs.
	var measured facts.Report
	switch {
	case q.FactsFile != "":
		measured, err = workspace.ReadFacts(q.FactsFile)
	case on.Spec.Kind == nodespec.Default && !w.RunsHere(ctx, c.Platform):
		w.Say("no node was probed, so the settings that its facts call for are left out; give --facts or --on")
	default:
		measured, err = bed.Facts(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	m, _ := install.ReadManifest(c.Install.Prefix) // a vendor's has none, and is where it was put
	settings, err := userenv.Of(c.Install, m, measured.Nodes, m.MovedTo(c.Install.Prefix))
	if err == nil && w.RunsHere(ctx, c.Platform) {
		err = settings.MendWrappers(ctx, c.Install)
	}
	settings.Conflicts = []string{"mpi"}
	for _, stack := range w.Catalog.Recipes() {
		if len(stack.OwnTests) == 0 {
			settings.Conflicts = append(settings.Conflicts, stack.Name)
		}
	}
	return Report{result.Schema, settings, c.Install, m, c.Platform}, err
}

// publishedPrefix finds the install of one cell. One that has failed its tests is not for users.
func publishedPrefix(w *workspace.Workspace, cells []*pipeline.Cell, q pipeline.Query) (string, error) {
	if len(cells) != 1 {
		return "", usage.Errorf("settings are for one install, and %d stacks were chosen; name one with --stack", len(cells))
	}
	slot, err := pipeline.FindSlot(w, cells[0], q.Selection)
	if err != nil {
		return "", err
	}
	m, err := install.ReadManifest(slot.Prefix)
	if err != nil || !pipeline.LeavesOutTheSame(m, cells[0].Plan) {
		return "", usage.Errorf("%s has not passed its tests, or lacks a patch; build it again, or name it with --prefix %s", cells[0].Title(), slot.Latest())
	}
	return slot.Prefix, nil
}
