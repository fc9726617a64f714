package pipeline

import (
	"cmp"
	"context"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/pipeline/testbed"
	"github.com/mpiport/mpiport/internal/pipeline/workspace"
	"github.com/mpiport/mpiport/internal/plan"
	"github.com/mpiport/mpiport/internal/verify/target"
)

// identifyPrefix makes the run's one cell of the MPI at --prefix, and locks the directory of its logs.
func (r *run) identifyPrefix(ctx context.Context) error {
	start := time.Now()
	c, err := Identify(ctx, r.Workspace, r.req.Query)
	if err != nil {
		return err
	}
	c.Logs = filepath.Join(r.Home.Results(), home.WorkName(c.Install.Recipe.Name, c.Install.Prefix))
	release, err := r.LockResults(ctx, c.Logs, "tests "+c.Install.Prefix)
	if err != nil {
		return err
	}
	c.seconds = secondsSince(start)
	r.cells, r.testbed, r.releases = []*Cell{c}, testbed.New(r.Workspace, c.Platform, r.req.On()), append(r.releases, release)
	return nil
}

// Identify works out the stack and the platform of any MPI at the query's Prefix.
func Identify(ctx context.Context, w *workspace.Workspace, q Query) (*Cell, error) {
	prefix, err := filepath.Abs(q.Prefix)
	if err != nil {
		return nil, err
	}
	c := &Cell{}
	m, err := install.ReadManifest(prefix)
	if err == nil {
		c.found = &m
	} else if fsutil.Owned(prefix) {
		return nil, usage.Errorf("%s is an install that mpiport did not finish, or cannot read (%w); build it again", prefix, err)
	}
	if c.Install, err = identifyStack(ctx, w, prefix, q.Stacks, m.Stack); err != nil {
		return nil, err
	}
	p, err := platformOf(w, prefix, q.Platform, m.Platform)
	if err != nil || p == nil {
		return c, err
	}
	// The platform's own modules are for its builds. An install says which it needs, and so may the command line.
	given := q.Toolchain
	given.Modules = append([]string{}, given.Modules...)
	if c.Platform, err = w.WithToolchain(ctx, p, given); err != nil {
		return nil, err
	}
	t := plan.ToolchainFor(c.Platform, w.HostFor(c.Platform))
	if c.Install.CC, c.Install.FC, c.Install.Cross = t.CC, t.FC, t.Cross; len(t.Modules) > 0 {
		c.installAt(ctx, prefix)
	}
	return c, nil
}

// identifyStack looks for the stacks of --stack, or else for the one that a manifest names, or else for any.
func identifyStack(ctx context.Context, w *workspace.Workspace, prefix string, stacks []string, inManifest string) (install.Install, error) {
	named, err := w.Catalog.Stacks(stacks)
	if err != nil {
		return install.Install{}, err
	}
	var recipes []*recipe.Recipe
	for _, stack := range named {
		if !slices.Contains(recipes, stack.Recipe) {
			recipes = append(recipes, stack.Recipe)
		}
	}
	if len(named) == 0 {
		recipes = w.Catalog.Recipes()
		if r, err := w.Catalog.Recipe(inManifest); err == nil {
			recipes = []*recipe.Recipe{r}
		}
	}
	found, err := install.Identify(ctx, prefix, recipes)
	if err == nil && len(named) > 0 && !slices.ContainsFunc(named, func(s catalog.StackRef) bool { return s.Matches(found.Recipe.Name, found.Version) }) {
		err = usage.Errorf("--stack %s: %s holds %s %s; leave the version out, or name another prefix", strings.Join(stacks, ", "), prefix, found.Recipe.Name, found.Version)
	}
	return found, err
}

// platformOf is the platform that was named, else the manifest's, else the generic
// one that the install's libraries are for. It is nil on a machine that has none.
func platformOf(w *workspace.Workspace, prefix, named, inManifest string) (*platform.Platform, error) {
	library := libraryOfInstall(prefix)
	p, err := w.Platform(cmp.Or(named, inManifest))
	if err == nil {
		if fault := target.Mismatch(p, library); fault != "" {
			return nil, usage.Errorf("%s %s; name the platform that it was built for", prefix, fault)
		}
	}
	if err == nil || named != "" {
		return p, err
	}
	if library == "" {
		p, _ = w.Catalog.Generic(w.Host.Arch)
		return p, nil
	}
	for _, p := range w.Catalog.Platforms() {
		if p.Generic && target.Mismatch(p, library) == "" {
			return p, nil
		}
	}
	return nil, nil
}

// libraryOfInstall is one of its MPI libraries, or "".
func libraryOfInstall(prefix string) string {
	libraries, _ := filepath.Glob(filepath.Join(prefix, "lib*", "libmpi*.so*"))
	for _, library := range libraries {
		if f, err := elf.Open(library); err == nil {
			_ = f.Close()
			return library
		}
	}
	return ""
}
