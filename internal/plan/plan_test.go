package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/result"
)

func resolve(t *testing.T, platform string, host Host, selection Selection) *Plan {
	t.Helper()
	c, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := c.Platform(platform, host.Arch)
	if err != nil {
		t.Fatal(err)
	}
	plans, err := Resolve(c, Request{Selection: selection, Platform: p, Host: host})
	if err != nil {
		t.Fatal(err)
	}
	return plans[0]
}

func hostWith(arch string, programs ...string) Host {
	return Host{Arch: arch, Has: func(program string) bool { return slices.Contains(programs, program) }}
}

func TestOnePlatformBuildsAcrossOrNatively(t *testing.T) {
	for _, c := range []struct {
		host       Host
		has, lacks string
	}{
		{hostWith("x86_64"), "--build=x86_64-linux-gnu --host=aarch64-linux-gnu CC=aarch64-linux-gnu-gcc", "CC=gcc"},
		{hostWith("x86_64"), "--enable-script-wrapper-compilers", "--with-verbs"},
		{hostWith("x86_64", "aarch64-suse-linux-gcc"), "--host=aarch64-suse-linux CC=aarch64-suse-linux-gcc", "CC=gcc"},
		{hostWith("aarch64"), "CC=gcc CXX=g++ CFLAGS=-O3 -march=armv8-a -mtune=", "--host"},
		{hostWith("aarch64"), "--enable-shared", "--enable-script-wrapper-compilers"},
	} {
		line := strings.Join(resolve(t, "aarch64", c.host, Selection{Stacks: []string{"openmpi"}}).ConfigureArgs(), " ")
		if !strings.Contains(line, c.has) || strings.Contains(line, c.lacks) {
			t.Errorf("on %s, want %q and no %q in %s", c.host.Arch, c.has, c.lacks, line)
		}
	}
}

func TestABugIsKnownOnlyWhereItsPatchIsLeftOut(t *testing.T) {
	const patch = "openmpi/offset-is-signed.patch"
	for _, c := range []struct {
		selection Selection
		want      bool
	}{
		{Selection{Stacks: []string{"openmpi@5.0.7"}}, false},
		{Selection{Stacks: []string{"openmpi@5.0.7"}, WithoutPatches: []string{patch}}, true},
		{Selection{Stacks: []string{"openmpi@4.1.8"}}, true},
	} {
		bugs := resolve(t, "aarch64", hostWith("x86_64"), c.selection).KnownBugs
		if got := slices.ContainsFunc(bugs, func(bug recipe.KnownBug) bool { return bug.FixedBy == patch }); got != c.want {
			t.Errorf("%+v: the bug is known: %v, want %v", c.selection, got, c.want)
		}
	}
}

func TestAnArmHostNeedsNoCrossCompilerOrEmulator(t *testing.T) {
	for _, need := range resolve(t, "aarch64", hostWith("aarch64"), Selection{}).Needs {
		if packages := strings.Join(need.Apt, " "); strings.Contains(packages, "aarch64") || strings.Contains(packages, "qemu") {
			t.Errorf("it needs %s", packages)
		}
	}
}

func TestCFlagsOnTheConfigureLineAddToThePlatforms(t *testing.T) {
	p := resolve(t, "aarch64-generic", hostWith("aarch64"), Selection{Stacks: []string{"openmpi"}})
	before := p.Name()
	p.Choices = append(p.Choices, result.Choice{Kind: result.ChoiceConfigure, Values: []string{"CFLAGS=-g"}})
	if args := p.ConfigureArgs(); !slices.Contains(args, "CFLAGS=-O3 -march=armv8-a -g") || slices.Contains(args, "CFLAGS=-g") {
		t.Errorf("got %q", args)
	}
	if p.Name() == before {
		t.Error("another flag did not give another prefix")
	}
}
