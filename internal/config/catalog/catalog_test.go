package catalog

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

func loadSite(t *testing.T, files map[string]string) (*Catalog, error) {
	t.Helper()
	site := t.TempDir()
	for name, text := range files {
		if err := fsutil.WriteFile(filepath.Join(site, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load([]string{site})
}

func TestBadDataNamesItsLine(t *testing.T) {
	const platform, recipe, extends = "platforms/a.toml", "recipes/mpich.toml", "extends = 'x86_64'\n"
	for _, c := range []struct{ file, text, want string }{
		{platform, "\nextends = 'x86_46'", `a.toml:2: unknown platform "x86_46"; did you mean "x86_64"?`},
		{platform, "extends = 'a'", `a.toml:1: extends makes a cycle: a -> a`},
		{"platforms/linux.toml", "extends = 'juno'", `makes a cycle: aarch64-generic -> linux -> aarch64-juno -> aarch64-generic`},
		{platform, "cpu = 'max'", `platform a has no arch`},
		{platform, extends + "aliases = ['ARM64']", `alias "arm64" is also given at`},
		{platform, extends + "elf_machine = 'EM_ARCH64'", `a.toml:2: unknown elf_machine "EM_ARCH64"; did you mean "EM_AARCH64"?`},
		{platform, extends + "triple = 'a b'", `a.toml:2: triple "a b" must be one word`},
		{platform, extends + "require = ['verb']", `a.toml:2: unknown requirement "verb"; did you mean "verbs"?`},
		{platform, extends + "stacks = ['mpch']", `a.toml:2: unknown stack "mpch"; did you mean "mpich"?`},
		{platform, extends + "[stack.openmip]", `a.toml:2: unknown stack "openmip"; did you mean "openmpi"?`},
		{platform, extends + "[stack.mpich]\nversion = 4.0", `a.toml:3: stack.mpich.version must be text in quotes, not 4.0; write "4.0"`},
		{platform, extends + "[stack.mpich]\nversion = '4.0.3'", `a.toml:3: unknown mpich version "4.0.3"; did you mean "4.0.2"?`},
		{platform, extends + "[[stack.mpich.configure]]\nflags = ['--x']", `a.toml:2: this table gives no reason`},
		{platform, extends + "[[stack.mpich.configure]]\nflags = ['--prefix=/x']\nwhy = 'w'", `a.toml:3: mpiport sets --prefix itself`},
		{platform, extends + "[[stack.mpich.patch]]\nfile = '../x.patch'", `a.toml:3: file must be a path under patches/`},
		{platform, extends + "[[stack.openmpi.enable]]\noption = 'verb'", `a.toml:3: unknown openmpi option "verb"; did you mean "verbs"?`},
		{platform, extends + "[facts]\ncma.access = 'deny'", `a.toml:3: unknown value of cma.access "deny"; did you mean "denied"?`},
		{platform, extends + "[facts]\npage_size = '4k'", `a.toml:3: facts.page_size must be a whole number`},
		{recipe, "[[cflags]]\nwhen = {versin = '<4'}", `mpich.toml:2: unknown condition "versin"; did you mean "version"?`},
		{recipe, "[[cflags]]\nwhen = {version = '=>4'}", `mpich.toml:2: cflags.when.version: "=>4" is not a version range`},
		{recipe, "[[cflags]]\nwhen = {with = 'x'}\nflags = ['-g']\nwhy = 'w'", `mpich.toml:2: unknown option "x"`},
		{recipe, "[[need]]\nwhen = {with = 'x'}\nprograms = ['a']", `mpich.toml:2: unknown option "x"`},
		{recipe, "[[release]]\nversion = '9'\nsha256 = 'abc'", `mpich.toml:3: sha256 must be the 64 hex digits`},
		{recipe, "[[skip]]\ndirs = ['/etc']\nwhy = 'w'", `mpich.toml:2: "/etc" is not a directory inside the source tree`},
		{recipe, "[install]\nwrappers = ['../../bin/sh']", `mpich.toml:2: "../../bin/sh" is not a path inside the install`},
		{"platforms/my board.toml", extends, `cannot name a platform`},
		{"a.toml", extends, `move it into platforms/ or recipes/`},
	} {
		if _, err := loadSite(t, map[string]string{c.file: c.text}); err == nil || !strings.Contains(err.Error(), c.want) || !usage.Is(err) {
			t.Errorf("%s holding %q:\n got %v\nwant %s", c.file, c.text, err, c.want)
		}
	}
}

func TestSiteAddsToShippedFiles(t *testing.T) {
	sum := strings.Repeat("A", 64)
	c, err := loadSite(t, map[string]string{
		"recipes/mpich.toml":             "[[release]]\nversion = '4.1'\nsha256 = '" + sum + "'\n[[release]]\nversion = '4.0.2'\nsha256 = '" + sum + "'",
		"platforms/aarch64-generic.toml": "stack.mpich.version = '4.1'",
		"platforms/._resource.toml":      "\x00\x05",
	})
	if err != nil {
		t.Fatal(err)
	}
	juno, err := c.Platform("aarch64", "x86_64")
	if err != nil || juno.Stacks["mpich"].Version.String() != "4.1" || juno.Stacks["openmpi"].Version.IsZero() || juno.Generic {
		t.Errorf("Juno did not inherit the site's choice: %+v, %v", juno, err)
	}
	releases := c.recipes["mpich"].Releases
	if releases[1].SHA256 != strings.ToLower(sum) || releases[2].URL != "https://www.mpich.org/static/downloads/4.1/mpich-4.1.tar.gz" {
		t.Errorf("got %+v", releases)
	}
	if native, err := c.Platform("native", "aarch64"); err != nil || native.Name != "aarch64-generic" {
		t.Errorf("native on Arm is %+v, %v", native, err)
	}
}

// A newer proof does not move a default, as that names the installs which users have.
func TestShippedPlatformsNameAVersionThatIsProvenOnThem(t *testing.T) {
	c, err := Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range c.Platforms() {
		for _, stack := range p.DefaultStacks {
			var proven []string
			for _, release := range c.recipes[stack].Releases {
				if slices.ContainsFunc(release.Proven, func(proof recipe.Proof) bool { return proof.Platform == p.Name }) {
					proven = append(proven, release.Version.String())
				}
			}
			if got := p.Stacks[stack].Version.String(); !slices.Contains(proven, got) && (got != "" || proven != nil) {
				t.Errorf("%s names %s %s, and those proven there are %q", p.Name, stack, got, proven)
			}
		}
	}
}

func TestEveryShippedPatchIsPickedAndEveryFixIsAPatch(t *testing.T) {
	c, err := Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	var rules []recipe.Patch
	for _, r := range c.StacksAndLibraries() {
		rules = append(rules, r.Patches...)
		for _, p := range c.Platforms() {
			rules = append(rules, p.Stacks[r.Name].Patches...)
		}
		for _, bug := range r.KnownBugs {
			if bug.FixedBy != "" && !c.HasPatch(bug.FixedBy) {
				t.Errorf("%s: there is no patch %s", bug.Pos, bug.FixedBy)
			}
		}
	}
	for _, name := range c.PatchNames() {
		if !slices.ContainsFunc(rules, func(rule recipe.Patch) bool { return rule.File == name }) {
			t.Errorf("no recipe or platform picks %s", name)
		}
	}
}

func TestAConditionThatCannotBeKnownIsAWarning(t *testing.T) {
	const limit, oldest = "\ncounts = 'nodes'\nmost = 9\nraising = 'r'\nwhy = 'w'", "\noption = 'verbs'\nlibrary = '1'\nwhy = 'w'"
	for text, want := range map[string]string{
		"": "",
		"[[run]]\nwhen = {host = 'x86_64'}\nenv = {A = 'a'}\nwhy = 'w'":               "",
		"[[oldest]]\nwhen = {host = 'x86_64'}" + oldest:                               "",
		"[[oldest]]\nwhen = {arch = 'x86_64'}" + oldest:                               "openmpi.toml:2: warning: [[oldest]]",
		"[[scale.limit]]\nwhen.host = 'x86_64'" + limit:                               "openmpi.toml:2: warning: [[scale.limit]]",
		"[[feature]]\nname = 'a'\nwhen = {arch = 'x86_64'}\nfiles = ['a']\nwhy = 'w'": "openmpi.toml:3: warning: [[feature]]",
	} {
		c, err := loadSite(t, map[string]string{"recipes/openmpi.toml": text})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(c.Warnings(), "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q warns %q; want %q", text, got, want)
		}
	}
}
