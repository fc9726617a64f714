package build

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/inputs"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/result"
)

// BuildLibrary is Build for a library. That has no tests to wait for, and so is published at once.
// It takes the slot's lock itself, and only for as long as it builds, as many stacks share a library.
func (b *Builder) BuildLibrary(ctx context.Context, p *plan.Plan, slot install.Slot, report *progress.Reporter) (Result, error) {
	lock := slot.Lock()
	if err := lock.Take(ctx, func() { report.Say("waiting for another build of %s", slot.Prefix) }); err != nil {
		return Result{}, err
	}
	defer lock.Release()
	if _, done := b.libraries.Load(slot.Prefix); done {
		return Result{Dir: slot.Prefix}, nil
	}
	if err := slot.Recover(); err != nil {
		return Result{}, err
	}
	built, err := b.Build(ctx, p, slot, report)
	if err == nil && built.Dir != slot.Prefix {
		built.Dir, err = slot.Prefix, slot.PublishLibrary()
	}
	if err == nil {
		b.libraries.Store(slot.Prefix, true)
	}
	return built, err
}

// buildLibraries builds what the cell is built on. It gives a step for each that was not up to date.
func (c *cell) buildLibraries(ctx context.Context) (steps []result.Step, err error) {
	for _, library := range c.plan.Built {
		start, slot := time.Now(), install.Slot{Prefix: library.PrefixIn(c.Home.Installs())}
		built, err := c.BuildLibrary(ctx, library, slot, c.report.For(library.Title()))
		if len(built.Steps) > 0 {
			steps = append(steps, result.Step{Name: "library " + library.Recipe.Name, Seconds: time.Since(start).Round(time.Millisecond).Seconds()})
		}
		if err != nil {
			return steps, fmt.Errorf("its library %s: %w", library.Title(), err)
		}
		m, err := install.ReadManifest(slot.Prefix)
		if err != nil {
			return steps, err
		}
		c.libraries.held = append(c.libraries.held, m.AsHeld())
	}
	return steps, c.fetchPackaging(ctx)
}

// libraries is what a cell knows of those that are built for it.
type libraries struct {
	keys inputs.Set
	held []install.Held
}

// identifyLibraries sums up each library's own inputs. The list is whole, so it covers what they are built on too.
func (c *cell) identifyLibraries(ctx context.Context) error {
	c.libraries.keys = inputs.Set{}
	for _, library := range c.plan.Built {
		own := &cell{plan: library}
		if err := own.identifyCompiler(ctx); err != nil {
			return err
		}
		c.libraries.keys["library "+library.Recipe.Name] = []string{inputs.Digest([]byte(Key{own}.Hash()))}
	}
	return nil
}

// interfaces is all that configure can see of the libraries but their code, so that a patch to that does not configure the stack again.
func (l libraries) interfaces() (sums []string, err error) {
	for _, library := range l.held {
		var seen []byte
		err := fsutil.Walk(library.Prefix, func(rel string, entry fs.DirEntry) error {
			seen = append(seen, rel+"\n"...)
			if !entry.Type().IsRegular() || !strings.HasPrefix(rel, "include/") && filepath.Ext(rel) != ".pc" {
				return nil
			}
			text, err := os.ReadFile(filepath.Join(library.Prefix, rel))
			seen = append(seen, text...)
			return err
		})
		if err != nil {
			return nil, err
		}
		sums = append(sums, library.Prefix, inputs.Digest(seen))
	}
	return sums, nil
}

// pkgConfigPath puts the libraries before those that the site's modules offer. It is empty if there are none.
func (c *cell) pkgConfigPath() []string {
	var dirs []string
	for _, library := range c.libraries.held {
		dirs = append(dirs, filepath.Join(library.Prefix, "lib", "pkgconfig"))
	}
	if dirs == nil {
		return nil
	}
	return []string{"PKG_CONFIG_PATH=" + strings.Join(append(dirs, filepath.SplitList(c.env.Get("PKG_CONFIG_PATH"))...), ":")}
}

// fetchPackaging gives the prepare steps Debian's packaging, if the release pins it and Debian's tarball is the one that is built.
func (c *cell) fetchPackaging(ctx context.Context) error {
	if c.plan.Release.Packaging.Path == "" || c.plan.Commit != nil {
		return nil
	}
	tarball, err := c.Fetcher.Fetch(ctx, c.plan.Source())
	packaging, needed := c.plan.PackagingFor(tarball.SHA256)
	if err != nil || !needed {
		return err
	}
	file, err := c.Fetcher.Fetch(ctx, packaging)
	c.env = append(c.env, "MPIPORT_PACKAGING="+file.Path)
	return err
}
