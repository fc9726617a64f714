package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

var shipped = sync.OnceValues(func() (*catalog.Catalog, error) { return catalog.Load(nil) })

// planOn plans Open MPI on an x86_64 host, for a target that has those library files.
func planOn(t *testing.T, name string, s Selection, files ...string) (*Plan, error) {
	t.Helper()
	c, err := shipped()
	if err != nil {
		t.Fatal(err)
	}
	p, err := c.Platform(name, "x86_64")
	if err == nil {
		p, err = p.Overridden(s.Toolchain, "/")
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Stacks = []string{"openmpi@5.0.7"}
	has := func(_ Toolchain, option recipe.Option) bool { return slices.Contains(files, option.Library) }
	plans, err := Resolve(c, Request{Selection: s, Platform: p, Host: hostWith("x86_64"), TargetHas: has})
	if err != nil {
		return nil, err
	}
	return plans[0], nil
}

func TestWhichLibrariesAreBuilt(t *testing.T) {
	for _, c := range []struct{ platform, with, asked, has, want string }{
		{"aarch64", "", "", "", ""},
		{"aarch64", "ucx", "", "", "ucx"},
		{"aarch64", "ucx", "", "libucp.so", ""},
		{"aarch64", "ucx", "ucx", "libucp.so", "ucx"},
		{"aarch64", "ucx=/opt/ucx", "", "", ""},
		{"aarch64", "libfabric pmix", "", "", "hwloc libfabric libevent pmix"},
		{"aarch64", "pmix", "", "libhwloc.so", "libevent pmix"},
		{"aarch64", "pmix hwloc=/opt/hwloc", "", "", "libevent pmix"},
		// The site's PMIx was built on another hwloc than ours would be.
		{"aarch64", "pmix=/opt/pmix", "", "", ""},
		{"x86_64", "ucx pmix", "", "", ""},
		{"x86_64", "ucx pmix", "ucx@1.13.1 PMIx", "", "pmix ucx"},
		{"x86_64", "pmix", "pmix libevent", "", "libevent pmix"},
	} {
		p, err := planOn(t, c.platform, Selection{With: strings.Fields(c.with), BuildLibraries: strings.Fields(c.asked)}, strings.Fields(c.has)...)
		if err != nil {
			t.Errorf("%+v: %v", c, err)
			continue
		}
		var built []string
		line := strings.Join(p.ConfigureLine("/prefix", "/installs"), " ")
		for i, library := range p.Built {
			built = append(built, library.Recipe.Name)
			if said := p.Values(result.ChoiceLibrary)[i]; !strings.HasPrefix(said, library.Recipe.Name+"@") {
				t.Errorf("%+v: the choice for %s is %s", c, library.Title(), said)
			}
			if flag := "-Wl,-rpath," + library.PrefixIn("/installs") + "/lib"; !strings.Contains(line, flag) {
				t.Errorf("%+v: no %s in %s", c, flag, line)
			}
		}
		if got := strings.Join(built, " "); got != c.want || strings.Contains(line, "{") {
			t.Errorf("%+v: it builds %q, with %s", c, got, line)
		}
	}
}

func TestALibrarySharesTheSitesOthersAndNotTheStacksFlags(t *testing.T) {
	p, err := planOn(t, "aarch64", Selection{With: []string{"pmix", "hwloc=/opt/hwloc", "debug"}, Toolchain: platform.Toolchain{CC: "sitecc", Configure: []string{"--enable-mine"}}})
	if err != nil {
		t.Fatal(err)
	}
	args := p.BuiltLibrary("pmix").ConfigureArgs()
	if !slices.Contains(args, "--with-hwloc=/opt/hwloc") || !slices.Contains(args, "CC=sitecc") || slices.Contains(args, "--enable-mine") {
		t.Errorf("PMIx is configured with %q", args)
	}
}

func TestWrongRequestsForALibraryAreRefused(t *testing.T) {
	for _, c := range []struct{ with, asked, want string }{
		{"ucx", "ucxx", `unknown library "ucxx"`},
		{"ucx", "mpich", `unknown library "mpich"`},
		{"ucx", "ucx@0.1", `unknown ucx version "0.1"`},
		{"", "libfabric", "add --with ofi"},
		{"", "libevent", "add --with pmix"},
		{"ucx=/opt/ucx", "ucx", "contradict each other"},
		{"pmix", "hwloc", "add --build-library pmix"},
		{"pmix", "libevent", "add --build-library pmix"},
	} {
		_, err := planOn(t, "x86_64", Selection{With: strings.Fields(c.with), BuildLibraries: []string{c.asked}})
		if !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAStackIsUnsupportedWhereItsLibraryIs(t *testing.T) {
	p, err := planOn(t, "s390x", Selection{With: []string{"ucx"}})
	if err != nil || p.Unsupported == nil || !strings.Contains(p.Unsupported.From, "ucx.toml") {
		t.Errorf("%v, %+v", err, p)
	}
	if p, err = planOn(t, "s390x", Selection{With: []string{"ucx"}}, "libucp.so"); err != nil || p.Unsupported != nil {
		t.Errorf("with the target's own: %v, %+v", err, p)
	}
}

func TestAnOptionBuildsOnlyALibrary(t *testing.T) {
	const option = "[option.x]\nwhy = \"x\"\nvalue = \"DIR\"\nlibrary = \"libx.so\"\n"
	for text, want := range map[string]string{
		option + `builds = "mpich"`:                 `hwloc.toml:5: unknown library "mpich"`,
		option + `builds = "pmix"`:                  "makes a cycle: hwloc -> pmix -> hwloc",
		option + `libdir = "lib64"`:                 "hwloc.toml:5: libdir must be a flag",
		"[option.x]\nwhy = \"x\"\nbuilds = \"ucx\"": `hwloc.toml:3: option x builds a library, so it needs value = "DIR"`,
	} {
		site := t.TempDir()
		if err := os.Mkdir(filepath.Join(site, "recipes"), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(site, "recipes", "hwloc.toml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := catalog.Load([]string{site}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
