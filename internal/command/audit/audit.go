package audit

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpiport/mpiport/internal/base/archive"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/build"
	"github.com/mpiport/mpiport/internal/config/patch"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/result/runs"
	"github.com/mpiport/mpiport/internal/verify/audit"
)

// request asks for a stack's source, or the tree in Dir, to be audited for a platform.
type request struct {
	pipeline.Query
	Dir       string
	All, Deep bool
}

// Report is the report of audit.
type Report struct {
	Schema   int    `json:"schema"`
	Platform string `json:"platform"`
	Stack    string `json:"stack,omitempty"`
	Version  string `json:"version,omitempty"`
	Dir      string `json:"dir,omitempty"`
	// Patches were applied first, so the gaps that they close are not listed.
	Patches []string `json:"patches"`
	audit.Result
}

// WriteText prints the findings.
func (a Report) WriteText(w io.Writer) error {
	if len(a.Patches) > 0 {
		fmt.Fprintf(w, "after the patches %s\n\n", strings.Join(a.Patches, ", "))
	}
	a.Result.WriteText(w)
	return nil
}

// writeSARIF names files from the working directory, which in CI is the repository, if the tree lies below it.
func (a Report) writeSARIF(w io.Writer) error {
	about := audit.SARIF{Platform: a.Platform, Version: runs.Version()}
	here, _ := os.Getwd()
	whole, _ := filepath.Abs(a.Dir)
	if base, err := filepath.Rel(here, whole); err == nil && filepath.IsLocal(base) {
		about.Base = base
	}
	return a.WriteSARIF(w, about)
}

// run looks for the gaps that a platform would fall through.
func run(ctx context.Context, w *workspace.Workspace, req request) (Report, error) {
	p, err := w.Platform(req.Platform)
	if err != nil {
		return Report{}, err
	}
	r := Report{Schema: result.Schema, Platform: p.Name, Dir: req.Dir, Patches: []string{}}
	if req.Dir != "" {
		if _, err := os.ReadDir(req.Dir); err != nil {
			return r, usage.Errorf("--dir: %w; give the directory of an unpacked source tree", err)
		}
		if p, err = w.WithToolchain(ctx, p, req.Toolchain); err != nil {
			return r, err
		}
		target, err := auditTarget(w, p.Arch, plan.ToolchainFor(p, w.HostFor(p)), plan.PlatformCFlags(p, w.HostFor(p)))
		if err != nil {
			return r, err
		}
		if r.Result, err = audit.Run(ctx, audit.Request{Target: target, Dir: req.Dir, All: req.All, Code: true, Progress: sayProgress(progress.New(w.Progress, "audit"))}); err == nil && r.Files == 0 {
			err = usage.Errorf("--dir: %s holds no C or C++ source; give the directory of an unpacked source tree", req.Dir)
		}
		return r, err
	}
	cells, err := pipeline.PlanHere(ctx, w, req.Query)
	if err != nil {
		return r, err
	}
	if len(cells) != 1 {
		return r, usage.Errorf("audit reads one tree at a time; name one --stack")
	}
	cell := cells[0].Plan
	if cell.Unsupported != nil && req.Deep {
		return r, usage.Errorf("--deep configures the stack, and %s is unsupported on %s: %s Audit its source with --dir", cell.Title(), p.Name, cell.Unsupported.Why)
	} else if cell.Unsupported != nil {
		w.Say("%s is unsupported on %s: %s", cell.Title(), p.Name, cell.Unsupported.Why)
	}
	r.Stack, r.Version, r.Patches = cell.Recipe.Name, cell.Release.Version.String(), cell.Values(result.ChoicePatch)
	if req.Deep {
		r.Result, err = auditDeep(ctx, w, cells[0], req.All)
	} else {
		r.Result, err = auditCell(ctx, w, cell, req.All)
	}
	return r, err
}

func auditTarget(w *workspace.Workspace, arch string, t plan.Toolchain, cflags []string) (audit.Target, error) {
	table, err := w.Catalog.Architectures()
	env, _ := build.Environment(t)
	return audit.Target{
		Arch: arch, Triple: t.Triple, Architectures: table, Native: !t.Cross,
		Compiler: slices.Concat(strings.Fields(t.CC), strings.Fields(strings.Join(cflags, " "))), Env: env,
	}, err
}

func auditCell(ctx context.Context, w *workspace.Workspace, p *plan.Plan, all bool) (audit.Result, error) {
	lock, err := w.UseHome(ctx)
	if err != nil {
		return audit.Result{}, err
	}
	defer lock.Release()
	req, err := requestFor(w, p, all)
	if err != nil {
		return audit.Result{}, err
	}
	patches := p.Patches
	if req.Dir = p.Checkout(); req.Dir != "" {
		patches = patch.Lacking(os.DirFS(req.Dir), patches)
	} else if req.Dir, err = pristineTree(ctx, w, p); err != nil {
		return audit.Result{}, err
	}
	if req.Changes, err = patch.Apply(os.DirFS(req.Dir), patches); err != nil {
		return audit.Result{}, err
	}
	return audit.Run(ctx, req)
}

func requestFor(w *workspace.Workspace, p *plan.Plan, all bool) (audit.Request, error) {
	target, err := auditTarget(w, p.Platform.Arch, p.Toolchain, p.Values(result.ChoiceCFlags))
	req := audit.Request{Target: target, All: all}
	for _, rule := range p.Unused {
		for _, dir := range rule.Dirs {
			req.Unused = append(req.Unused, audit.Unused{Path: dir, Why: rule.Why})
		}
	}
	return req, err
}

// pristineTree is the release as its tarball has it, unpacked once into the cache. The caller uses the home, and writes nothing there.
func pristineTree(ctx context.Context, w *workspace.Workspace, p *plan.Plan) (string, error) {
	tarball, err := w.Tarball(ctx, p.Source())
	if err != nil {
		return "", err
	}
	dir := filepath.Join(w.Home.Cache(), "sources", tarball.SHA256)
	lock := fsutil.NewLock(dir)
	if err := lock.Take(ctx, func() {}); err != nil {
		return "", err
	}
	defer lock.Release()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := archive.Unpack(ctx, tarball.Path, partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}
