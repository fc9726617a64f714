package build

import (
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/home"
	"github.com/mpiport/mpiport/internal/base/modules"
	"github.com/mpiport/mpiport/internal/base/progress"
	"github.com/mpiport/mpiport/internal/build/jobserver"
	"github.com/mpiport/mpiport/internal/build/source"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/tiny"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/plan"
)

// fixture is a site with the tiny stack, or another project under its name, and a home to build it in.
type fixture struct {
	*testing.T
	dir      string
	platform string
	builder  Builder
	slot     install.Slot
	// loaded stands for what the platform's modules set.
	loaded modules.Settings
}

func newFixture(t *testing.T, project fs.FS, jobs int) *fixture {
	t.Helper()
	testenv.Need(t, "make")
	testenv.Need(t, "ccache")
	f := &fixture{T: t, dir: t.TempDir(), platform: tiny.Native(t).Name}
	if project == nil {
		f.check(tiny.Write(f.dir))
	} else {
		f.check(tiny.WriteProject(f.dir, project))
	}
	f.builder.Home = home.Home{Root: f.path("home"), Scratch: f.path("scratch")}
	f.builder.Fetcher = &source.Fetcher{Dir: f.path("downloads"), Origins: []string{"mirror"}, Mirror: f.path("mirror"), Progress: io.Discard}
	f.slot = install.Slot{Prefix: f.path("prefix")}
	f.useJobs(jobs)
	return f
}

func (f *fixture) useJobs(jobs int) {
	server, err := jobserver.New(jobs)
	f.check(err)
	f.Cleanup(func() { _ = server.Close() })
	f.builder.Jobs = server
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	f.Helper()
	f.check(fsutil.WriteFile(f.path(name), []byte(text), 0o777))
}

func (f *fixture) read(path string) string {
	f.Helper()
	text, err := os.ReadFile(path)
	f.check(err)
	return string(text)
}

func (f *fixture) setPlatform(text string) { f.write("site/platforms/"+f.platform+".toml", text) }

func (f *fixture) plan() *plan.Plan {
	f.Helper()
	c, err := catalog.Load([]string{f.path("site")})
	f.check(err)
	p, err := c.Platform(f.platform, architecture.OfThisMachine())
	f.check(err)
	p.Toolchain.Loaded = f.loaded
	plans, err := plan.Resolve(c, plan.Request{Selection: plan.Selection{Stacks: []string{"tiny"}}, Platform: p, Host: plan.Host{Arch: architecture.OfThisMachine()}})
	f.check(err)
	return plans[0]
}

// try builds and publishes.
func (f *fixture) try(ctx context.Context, b *Builder, slot install.Slot) error {
	result, err := b.Build(ctx, f.plan(), slot, progress.New(io.Discard, ""))
	if err == nil && result.Dir != slot.Prefix {
		err = slot.Publish()
	}
	return err
}

func (f *fixture) build() {
	f.Helper()
	f.check(f.try(f.Context(), &f.builder, f.slot))
}

func (f *fixture) log(step string) string {
	return f.read(filepath.Join(f.builder.Home.Results(), TreeName(f.plan(), f.slot), step+".log"))
}

func (f *fixture) run(args ...string) string {
	f.Helper()
	out, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	if err != nil {
		f.Fatalf("%q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) info(prefix string) string {
	f.Helper()
	return f.run(filepath.Join(prefix, "bin", "tinyinfo"))
}
