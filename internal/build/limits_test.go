package build

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
)

// project installs what the recipe expects, after running the Makefile's rule for all.
func project(configure, rules string) fstest.MapFS {
	return fstest.MapFS{
		"configure": {Data: []byte("#!/bin/sh\n" + `if test -n "$CONFIG_SHELL" && test -z "$AGAIN"; then AGAIN=1 exec "$CONFIG_SHELL" "$0" "$@"; fi` +
			"\n" + configure + "\n{ echo prefix=${1#*=}; cat ../src/rules; } >Makefile\n")},
		"rules": {Data: []byte(rules + "\ninstall:\n\tmkdir -p $(DESTDIR)$(prefix)/bin $(DESTDIR)$(prefix)/lib\n\tcd $(DESTDIR)$(prefix) && touch bin/mpicc bin/tinyinfo lib/libmpi.so\n")},
	}
}

func TestJobsBoundsAllCellsTogether(t *testing.T) {
	t.Parallel()
	const jobs = 3
	events := filepath.Join(t.TempDir(), "events")
	busy := fmt.Sprintf("echo + >>%s; sleep 0.2; echo - >>%[1]s", events)
	// a and b wait for each other, so that two run at once on however slow a machine.
	pair := fmt.Sprintf("echo + >>%s; touch $@.started; until test -e a.started -a -e b.started; do sleep 0.01; done; echo - >>%[1]s", events)
	f := newFixture(t, project(busy, "all: a b c d e f\na b:\n\t"+pair+"\nc d e f:\n\t"+busy), jobs)
	var cells sync.WaitGroup
	for i := range 2 {
		cells.Go(func() {
			if err := f.try(t.Context(), &f.builder, install.Slot{Prefix: f.path(fmt.Sprint("prefix", i))}); err != nil {
				t.Error(err)
			}
		})
	}
	cells.Wait()
	running, most := 0, 0
	for event := range strings.FieldsSeq(f.read(events)) {
		running += map[string]int{"+": 1, "-": -1}[event]
		most = max(most, running)
	}
	if most > jobs || most < 2 {
		t.Errorf("%d ran at once, with --jobs %d", most, jobs)
	}
}

func TestAScriptThatNeedsBashIsRunAgainWithoutDash(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "dash")
	f := newFixture(t, project(`if test -n "$CONFIG_SHELL"; then [[ a ]]; else echo plain; fi`, "all:"), 1)
	f.write("site/recipes/tiny.toml", "shell = 'dash'\n"+f.read(f.path("site/recipes/tiny.toml")))
	f.build()
	if log := f.log("configure"); !strings.Contains(log, "plain") {
		t.Errorf("got\n%s", log)
	}
}

func TestAnInstallThatLacksAnExpectedFileIsNotFinished(t *testing.T) {
	t.Parallel()
	f := newFixture(t, project("", "all:"), 1)
	f.write("site/recipes/tiny.toml", strings.Replace(f.read(f.path("site/recipes/tiny.toml")), `"bin/tinyinfo"`, `"include/mpio.h"`, 1))
	if err := f.try(t.Context(), &f.builder, f.slot); err == nil || !strings.Contains(err.Error(), "lacks include/mpio.h") || f.slot.Latest() != "" {
		t.Errorf("got %v, and an install at %q", err, f.slot.Latest())
	}
}

func TestAnIncludedSourceIsRebuiltWithoutDependencyFiles(t *testing.T) {
	t.Parallel()
	files := project("", "all: out\nout: ../src/a.c\n\tgcc -E $< | tee $@")
	files["a.c"] = &fstest.MapFile{Data: []byte("#include \"b.c\"\n")}
	files["b.c"] = &fstest.MapFile{Data: []byte("int before;\n")}
	f := newFixture(t, files, 1)
	f.build()
	f.write("site/patches/p", "Why: A test.\n\n--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-int before;\n+int after;\n")
	f.setPlatform("[[stack.tiny.patch]]\nfile = 'p'")
	f.build()
	if log := f.log("make"); !strings.Contains(log, "int after") {
		t.Errorf("make did not see the patch:\n%s", log)
	}
}

func TestAnEditDuringTheBuildIsNotInstalled(t *testing.T) {
	t.Parallel()
	f := newFixture(t, project("", "all:\n\tsleep 0.1; touch ../src/generated.c; echo >>../src/rules"), 1)
	if err := f.try(t.Context(), &f.builder, f.slot); err == nil || !strings.Contains(err.Error(), "src/rules was edited") || f.slot.Latest() != "" {
		t.Errorf("got %v, and an install at %q", err, f.slot.Latest())
	}
}

const smallDiskVariable = "MPIPORT_TEST_SMALL_DISK"

// The test runs itself again in a mount namespace, where it can have a disk of its own.
func TestAFullDiskKeepsTheGoodInstall(t *testing.T) {
	t.Parallel()
	disk := os.Getenv(smallDiskVariable)
	if disk == "" {
		if out, err := exec.Command("unshare", "--map-root-user", "--mount", "true").CombinedOutput(); err != nil {
			testenv.Lacks(t, "no private mount namespace: %v: %s", err, out)
		}
		again := exec.Command("unshare", "--map-root-user", "--mount", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	const size = 4 << 20
	if err := errors.Join(syscall.Mount("none", disk, "tmpfs", 0, fmt.Sprint("size=", size)), os.Setenv("TMPDIR", disk)); err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, nil, 2)
	f.build()
	f.setPlatform("[[stack.tiny.patch]]\nfile = 'p'")
	failures, good := 0, "two=1 "
	// With ever more room, the disk fills up at ever later steps.
	for room := int64(0); room < 160<<10; room += 20 << 10 {
		want := fmt.Sprint(room + 2)
		f.write("site/patches/p", "Why: A test.\n\n--- a/two.c\n+++ b/two.c\n@@ -2,3 +2,3 @@\n /* begin */\n-int two(void) { return 1 + SHARED; }\n+int two(void) { return "+want+"; }\n /* end */\n")
		var free syscall.Statfs_t
		f.check(syscall.Statfs(disk, &free))
		f.check(os.WriteFile(f.path("ballast"), make([]byte, int64(free.Bavail)*int64(free.Bsize)-room), 0o666)) //nolint:unconvert // narrower on some machines
		if err := f.try(t.Context(), &f.builder, f.slot); err != nil {
			failures++
			if latest, says := f.slot.Latest(), f.info(f.slot.Prefix); latest != f.slot.Prefix || !strings.Contains(says, good) {
				t.Fatalf("after %v\nthe latest install is %s, and the prefix says %s", err, latest, says)
			}
		}
		f.check(os.Remove(f.path("ballast")))
		f.build()
		if good = "two=" + want + " "; !strings.Contains(f.info(f.slot.Prefix), good) {
			t.Fatalf("with room again it says %s, want %s", f.info(f.slot.Prefix), good)
		}
	}
	if failures < 2 {
		t.Errorf("the disk filled up %d times, which shows too little", failures)
	}
}
