package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/probebin"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result/runs"
)

// stage gives a host all that a build needs but its compiler, so that it needs no network and no Go.
// It returns the build's command, and whether the host shares the home.
func stage(ctx context.Context, w *workspace.Workspace, n node.Node, dir, arch string, plans []*plan.Plan, there Build) (job node.Job, shared bool, err error) {
	if err := errors.Join(stagePrograms(ctx, w, dir, arch), stageSources(ctx, w, filepath.Join(dir, "mirror"), plans), stageCheckout(w, dir)); err != nil {
		return job, false, err
	}
	for i, file := range there.Files {
		staged := file.under(dir, i)
		if err := errors.Join(os.Mkdir(filepath.Dir(staged), 0o777), fsutil.CopyFile(file.Path, staged)); err != nil {
			return job, false, usage.Errorf("--%s: %w", file.Flag, err)
		}
	}
	arrived, err := n.Provide(ctx, dir)
	if err != nil {
		return job, false, err
	}
	// mpiport reads the checkout that it is started in.
	job.Args = slices.Concat([]string{"/bin/sh", "-c", `cd "$0" && exec ./mpiport "$@"`, arrived, "build", plans[0].Platform.Name, "--json"}, there.Flags)
	for i, file := range there.Files {
		job.Args = append(job.Args, "--"+file.Flag+"="+file.under(arrived, i))
	}
	for _, site := range there.Sites {
		if site, err = filepath.Abs(site); err == nil {
			site, err = n.Provide(ctx, site)
		}
		if err != nil {
			return job, false, err
		}
		job.Args = append(job.Args, "--site="+site)
	}
	job.Env = []string{"MPIPORT_SOURCES=mirror", "MPIPORT_MIRROR=" + filepath.Join(arrived, "mirror"), "MPIPORT_SITE=", runs.Variable + "=" + runs.None}
	if shared = arrived == dir; shared {
		job.Env = append(job.Env, "MPIPORT_HOME="+w.Home.Root, "MPIPORT_SCRATCH="+w.Home.Scratch)
	}
	return job, shared, nil
}

// under keeps the file's name, and apart from others of that name.
func (f File) under(dir string, index int) string {
	return filepath.Join(dir, fmt.Sprint(f.Flag, "-", index), filepath.Base(f.Path))
}

func stagePrograms(ctx context.Context, w *workspace.Workspace, dir, arch string) error {
	self, err := probebin.LocateDriver(ctx, arch, w.Checkout, w.Home.Cache())
	if err != nil {
		return err
	}
	probe, err := probebin.Locate(ctx, arch, w.Home.Cache())
	if err != nil {
		return err
	}
	return errors.Join(fsutil.CopyFile(self, filepath.Join(dir, "mpiport")), fsutil.CopyFile(probe, filepath.Join(dir, "mpiprobe-"+arch)))
}

func stageSources(ctx context.Context, w *workspace.Workspace, mirror string, plans []*plan.Plan) error {
	fetcher, err := w.Fetcher()
	if err != nil {
		return err
	}
	for _, stack := range plans {
		for _, p := range stack.WithLibraries() {
			if stack.Unsupported != nil || p.Checkout() != "" {
				continue
			}
			file, err := fetcher.Export(ctx, p.Source(), mirror)
			if packaging, needed := p.PackagingFor(file.SHA256); needed && err == nil {
				_, err = fetcher.Export(ctx, packaging, mirror)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func stageCheckout(w *workspace.Workspace, dir string) error {
	if w.Checkout == "" {
		return nil
	}
	errs := []error{fsutil.CopyFile(filepath.Join(w.Checkout, "go.mod"), filepath.Join(dir, "go.mod"))}
	for _, data := range catalog.Subdirs {
		errs = append(errs, os.CopyFS(filepath.Join(dir, data), os.DirFS(filepath.Join(w.Checkout, data))))
	}
	return errors.Join(errs...)
}
