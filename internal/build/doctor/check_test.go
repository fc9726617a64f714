package doctor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func script(t *testing.T, dir, name, body string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
}

func replaceSbin(t *testing.T, dir string) {
	saved := sbinDirs
	sbinDirs = []string{dir}
	t.Cleanup(func() { sbinDirs = saved })
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestCheck(t *testing.T) {
	cc, dir := testenv.Need(t, "cc"), t.TempDir()
	replaceSbin(t, dir)
	script(t, dir, "daemon", "")
	if err := os.WriteFile(dir+"/own.h", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("absent", dir+"/dangling.so"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		need    recipe.Need
		cc      string
		missing []string
	}{
		{recipe.Need{Programs: []string{"sh", "daemon"}}, "", nil},
		{recipe.Need{Programs: []string{"sh", "no-such-program"}}, "", []string{"no-such-program"}},
		{recipe.Need{Files: []string{dir + "/absent", dir + "/*.h"}}, "", nil},
		{recipe.Need{Files: []string{dir + "/*.so"}}, "", []string{dir + "/*.so"}},
		{recipe.Need{Header: "own.h"}, cc + " -I" + dir, nil},
		{recipe.Need{Header: "own.h"}, "", []string{"<own.h> for cc"}},
		{recipe.Need{Header: "stddef.h"}, "no-such-cc", []string{"<stddef.h> for no-such-cc"}},
		{recipe.Need{Why: "nothing"}, "", []string{"unknown, as this need names no programs, files or header"}},
	} {
		report := Check(t.Context(), []recipe.Need{c.need}, c.cc, nil)
		if !slices.Equal(report.Needs[0].Missing, c.missing) || report.OK() != (c.missing == nil) {
			t.Errorf("%+v: got %+v", c.need, report)
		}
		if data, _ := json.Marshal(report); strings.Contains(string(data), "null") {
			t.Errorf("a list is absent from %s", data)
		}
	}
}

func TestMergeKeepsTheStricterNeed(t *testing.T) {
	need := recipe.Need{Programs: []string{"no-such-program"}, Optional: true}
	report := Check(t.Context(), []recipe.Need{need}, "", nil)
	if !report.OK() {
		t.Error("an optional need failed the report")
	}
	need.Optional = false
	if report.Merge(Check(t.Context(), []recipe.Need{need}, "", nil)); report.OK() || len(report.Needs) != 1 {
		t.Errorf("got %+v", report)
	}
}

func TestText(t *testing.T) {
	report := Check(t.Context(), []recipe.Need{
		{Programs: []string{"sh"}, Apt: []string{"dash"}},
		{Programs: []string{"no-such-a"}, Why: "To build.", Apt: []string{"a-dev"}, Dnf: []string{"pkgconfig(a)"}},
		{Programs: []string{"no-such-b"}, Apt: []string{"b", "a-dev"}, Optional: true},
	}, "", nil)
	for name, want := range map[string]string{
		"apt":    "apt-get install --no-install-recommends a-dev b\n",
		"dnf":    "dnf install --setopt=install_weak_deps=False 'pkgconfig(a)'\n",
		"zypper": "No zypper package is known for no-such-a (To build)",
		"":       "none of these package managers",
	} {
		var text strings.Builder
		report.Manager = name
		if err := report.WriteText(&text); err != nil {
			t.Fatal(err)
		}
		wantParts(t, text.String(), want, "ok        sh\n", "missing   no-such-a (To build)\n", "optional  no-such-b\n",
			"apt:    a-dev b\n", "dnf:    'pkgconfig(a)'\n", "zypper: none known\n")
	}
}

func TestDistributionsOwnManagerWins(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	replaceSbin(t, dir)
	if got := detectManager(dir + "/os-release"); got != "" {
		t.Errorf("found %q on a bare machine", got)
	}
	for _, m := range managers {
		script(t, dir, m.install[0], "")
	}
	for release, want := range map[string]string{"ID=rocky\nID_LIKE=\"rhel centos\"": "dnf", `ID="sles"`: "zypper", "ID=other": "apt"} {
		script(t, dir, "os-release", release)
		if got := detectManager(dir + "/os-release"); got != want {
			t.Errorf("%q: got %q", release, got)
		}
	}
}
