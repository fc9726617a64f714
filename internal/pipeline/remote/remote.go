// Package remote has another host build: it sends mpiport and the sources there, and brings the installs back.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// Build is one that an mpiport on another host does.
type Build struct {
	// Node is --build-on.
	Node nodespec.Spec
	// Flags are those of the build that mean the same there, and Files those that name a file of this machine.
	Flags []string
	Files []File
	Sites []string
}

// File is a flag's file.
type File struct{ Flag, Path string }

// Run builds and tests natively on the node's first host, and brings each install that passed into this home. It reports as pipeline.Build does.
func (b Build) Run(ctx context.Context, w *workspace.Workspace, req pipeline.BuildRequest) (r report.Cells, err error) {
	if err := b.check(w, req); err != nil {
		return r, err
	}
	lock, err := w.UseHome(ctx)
	if err != nil {
		return r, err
	}
	defer lock.Release()
	on := testbed.On{Spec: b.Node, Nodes: 1, Slurm: req.Slurm}
	if slices.ContainsFunc(b.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--jobs=") }) {
		on.PerNode = req.Jobs
	}
	bed := testbed.New(w, nil, on)
	defer bed.Close()
	n, err := bed.Node(ctx)
	if err != nil {
		return r, err
	}
	arch, err := archOf(ctx, bed)
	if err != nil {
		return r, err
	}
	plans, err := planFor(w, req.Query, arch)
	if err != nil {
		return r, err
	}
	if p := plans[0].Platform; p.Arch != arch && !slices.Contains(p.RunsOn, arch) {
		return r, usage.Errorf("--build-on %s is %s, and platform %s is %s; name a node of that architecture, or leave the flag out for a cross build", b.Node, arch, p.Name, p.Arch)
	}
	staged, err := os.MkdirTemp(w.Home.Cache(), "build-on-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(staged)
	job, shared, err := stage(ctx, w, n, staged, arch, plans, b)
	if err != nil {
		return r, err
	}
	if req.Spec.Kind != nodespec.Default {
		job.Args = append(job.Args, "--on="+req.Spec.Expanded())
	}
	r, err = runBuild(ctx, w, n, job)
	for _, c := range r.Cells {
		c.BuiltOn = n.Hosts()[0]
		if c.Node == "local" {
			c.Node = n.Name()
		}
		if !shared && (c.Verdict == result.Pass || c.Verdict == result.Built) {
			if err := copyInstall(ctx, w, n, c, req.Prefix != ""); err != nil {
				c.Fail("copy-failed", err)
			}
		} else if !shared && c.Verdict == result.Fail {
			if err := copyLogs(ctx, w, n, c); err != nil {
				w.Say("the logs of %s stay on %s: %v", c.Stack, c.BuiltOn, err)
			}
		}
	}
	return r, err
}

// check refuses a wrong call before any node is waited for.
func (b Build) check(w *workspace.Workspace, req pipeline.BuildRequest) error {
	for _, dir := range [][2]string{{"prefix", req.Prefix}, {"source", req.Source}, {"sysroot", req.Toolchain.Sysroot}} {
		if dir[1] != "" && !filepath.IsAbs(dir[1]) {
			return usage.Errorf("--%s %s: with --build-on it is a path on that host, so give the whole of it", dir[0], dir[1])
		}
	}
	if !b.Node.Remote() {
		return usage.Errorf("--build-on %s: name a host with its own compiler, as ssh:HOST or slurm[:PARTITION]", b.Node)
	}
	_, err := planFor(w, req.Query, w.Host.Arch)
	return cmp.Or(req.Check(), err)
}

// planFor plans as a host of that architecture would, but for what only that host can say.
func planFor(w *workspace.Workspace, q pipeline.Query, arch string) ([]*plan.Plan, error) {
	p, err := w.Catalog.Platform(q.Platform, arch)
	if err != nil {
		return nil, err
	}
	q.WithoutPatches = nil
	return plan.Resolve(w.Catalog, plan.Request{Selection: q.Selection, Platform: p, Host: plan.AnyHost(arch)})
}

func archOf(ctx context.Context, bed *testbed.Testbed) (string, error) {
	measured, err := bed.Facts(ctx)
	if err != nil {
		return "", err
	}
	if host := measured.Nodes[0]; host.Error != "" {
		return "", fmt.Errorf("%s: %s", host.Name, host.Error)
	}
	return measured.Nodes[0].Facts.Arch, nil
}

func runBuild(ctx context.Context, w *workspace.Workspace, n node.Node, job node.Job) (r report.Cells, err error) {
	var output bytes.Buffer
	job.Output, job.Errors = &output, w.Progress
	exit, err := n.Run(ctx, job)
	if err != nil {
		return r, err
	}
	if json.Unmarshal(output.Bytes(), &r) != nil || r.Schema != result.Schema {
		r, err = report.Cells{}, fmt.Errorf("mpiport on %s ended with status %d, and gave no report", n.Hosts()[0], exit.Code)
	}
	if exit.Code == 2 {
		err = usage.Errorf("the build was refused on %s, for the reason above", n.Hosts()[0])
	}
	return r, err
}
