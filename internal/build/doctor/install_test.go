package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// fakeManager installs pkg-NAME by making the file NAME, and then tries to
// start a daemon the way a Debian package does.
const fakeManager = `echo "ran ${0##*/} $*"
case $* in *update|*refresh) exit 100 ;; *pkg-unknown*) exit 100 ;; esac
cat "$MACHINE"/presets/*
for word; do
	case $word in
	pkg-*) : >"$MACHINE/${word#pkg-}" ;;
	DPkg::Path=*) shims=${word#*=}; PATH=${shims%%:*} invoke-rc.d daemon start; echo "frontend $DEBIAN_FRONTEND" ;;
	esac
done`

// fakeMachine leaves no real package manager or sudo on PATH.
func fakeMachine(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"cat", "chmod", "mkdir", "mktemp", "rm", "true"} {
		if err := os.Symlink(testenv.Need(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, m := range managers {
		script(t, dir, m.install[0], fakeManager)
	}
	script(t, dir, "systemctl", "")
	t.Setenv("PATH", dir)
	t.Setenv("MACHINE", dir)
	return dir
}

func fileNeed(dir, name string, optional bool, packages ...string) recipe.Need {
	return recipe.Need{Files: []string{filepath.Join(dir, name)}, Optional: optional, Apt: packages, Dnf: packages, Zypper: packages}
}

func install(t *testing.T, dir, manager string, root bool, needs ...recipe.Need) (string, error) {
	var progress strings.Builder
	report := Check(t.Context(), needs, "", nil)
	report.Manager = manager
	err := installer{root, &progress, dir, dir + "/presets"}.install(t.Context(), report)
	if left, _ := filepath.Glob(dir + "/*mpiport*"); len(left) > 0 || anyFile(dir+"/presets/*") {
		t.Errorf("the guard was left behind: %v", left)
	}
	return progress.String(), err
}

func TestInstall(t *testing.T) {
	for manager, want := range map[string][]string{
		"apt": {"ran apt-get update\n", "ran apt-get install --yes --no-install-recommends --no-remove",
			"not running: invoke-rc.d daemon start", "frontend noninteractive"},
		"dnf":    {"ran dnf install --assumeyes --setopt=install_weak_deps=False pkg-a\n"},
		"zypper": {"ran zypper --non-interactive install --no-recommends pkg-a\n"},
	} {
		dir := fakeMachine(t)
		script(t, dir, "sudo", `echo "ran sudo"; shift; exec "$@"`)
		need := fileNeed(dir, "a", false, "pkg-a")
		said, err := install(t, dir, manager, false, need)
		if err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		wantParts(t, said, append(want, "goes through sudo", "ran sudo", "disable *")...)
		if said, err := install(t, dir, manager, false, need); err != nil || said != "" {
			t.Errorf("with nothing missing: %q, %v", said, err)
		}
	}
}

func TestOptionalNeedsHoldNothingBack(t *testing.T) {
	dir := fakeMachine(t)
	said, err := install(t, dir, "apt", true, fileNeed(dir, "a", false, "pkg-a"), fileNeed(dir, "b", true, "pkg-unknown"), fileNeed(dir, "c", true, "pkg-c"))
	if err != nil || !anyFile(dir+"/a") || !anyFile(dir+"/c") {
		t.Errorf("%v\n%s", err, said)
	}
	wantParts(t, said, "Optional: "+dir+"/b is still missing")
	if said, err := install(t, dir, "apt", false, fileNeed(dir, "d", true, "pkg-d")); err != nil {
		t.Errorf("without sudo: %v\n%s", err, said)
	}
}

func TestInstallFailures(t *testing.T) {
	for _, c := range []struct {
		manager  string
		root     bool
		packages []string
		want     string
	}{
		{"apt", false, []string{"pkg-a"}, "ask an administrator to run: apt-get install --no-install-recommends pkg-a"},
		{"apt", true, []string{"pkg-unknown"}, "apt could not install pkg-unknown"},
		{"apt", true, []string{"pkg-other"}, "still missing, though apt installed pkg-other"},
		{"zypper", false, nil, "No zypper package is known"},
		{"", true, []string{"pkg-a"}, "none of apt, dnf and zypper"},
	} {
		dir := fakeMachine(t)
		_, err := install(t, dir, c.manager, c.root, fileNeed(dir, "a", false, c.packages...))
		wantParts(t, fmt.Sprint(err), c.want)
	}
	dir := fakeMachine(t)
	for _, name := range []string{"--purge", "gcc-", "./a.deb", "a b", ""} {
		if said, err := install(t, dir, "apt", true, fileNeed(dir, "a", false, name)); !usage.Is(err) || said != "" {
			t.Errorf("package %q: %q, %v", name, said, err)
		}
	}
}
