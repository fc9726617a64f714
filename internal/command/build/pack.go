package build

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/install/pack"
	"github.com/mpiport/mpiport/internal/install/userenv"
	"github.com/mpiport/mpiport/internal/pipeline"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/report"
	"github.com/mpiport/mpiport/internal/result"
)

// packAll makes a tarball of each install that has not failed.
func packAll(ctx context.Context, w *workspace.Workspace, built report.Cells, dir, factsFile string) (err error) {
	var target facts.Report
	if factsFile != "" {
		if target, err = workspace.ReadFacts(factsFile); err != nil {
			return err
		}
	}
	for _, c := range built.Cells {
		if c.Verdict != result.Pass && c.Verdict != result.Built {
			continue
		}
		if err := packOne(ctx, w, c, dir, target.Nodes); ctx.Err() != nil {
			break
		} else if err != nil {
			c.Fail("package-failed", err)
		}
	}
	return ctx.Err()
}

func packOne(ctx context.Context, w *workspace.Workspace, c *result.Cell, dir string, hosts []facts.Node) error {
	if r, err := w.Catalog.Recipe(c.Stack); err == nil && r.IsLibrary {
		return fmt.Errorf("%s is a library, which has no package of its own; the package of a stack that is built on it holds it", c.Stack)
	}
	release, err := w.LockSlots(ctx, install.SlotOf(c.Prefix))
	if err != nil {
		return err
	}
	defer release()
	s, err := pipeline.Identify(ctx, w, pipeline.Query{Prefix: c.Prefix})
	if err != nil {
		return err
	}
	m, err := install.ReadManifest(c.Prefix)
	if err != nil {
		return err
	}
	settings, err := userenv.Of(s.Install, m, hosts, true)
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
	for _, library := range m.Held {
		w.Say("%s holds %s %s", filepath.Base(file), library.Name, library.Version)
	}
	var outside []string
	for _, library := range pipeline.NeedsOf(s.Install).Libraries {
		outside = append(outside, library.Name)
	}
	w.Say("%s needs of its node: %s", filepath.Base(file), strings.Join(outside, ", "))
	return nil
}
