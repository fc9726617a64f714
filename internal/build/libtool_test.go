package build

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// writeAutotoolsProject makes, with the real autotools, a library large enough
// to be linked through a response file, a plug-in and a program on top of it.
func writeAutotoolsProject(t *testing.T) string {
	dir := t.TempDir()
	files := map[string]string{
		"configure.ac": `AC_INIT([tiny], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
LT_INIT([disable-static])
# Bashisms, which dash would get wrong without a word.
if test "x$prefix" == "x$prefix"; then
  CPPFLAGS+=" -DBASH_AGREES=1"
fi
AC_CONFIG_FILES([Makefile test/Makefile])
AC_OUTPUT
`,
		"test/Makefile.am": "all-local:\n\tfalse\n",
		"plugin.c":         "int f1(void); int plugin(void) { return f1(); }\n",
		"helper.c":         "const char *helper(void) { return QUOTED; }\n",
		"info.c":           "#include <stdio.h>\nint f1(void), f69(void); const char *helper(void);\nint main(void) { printf(\"%d %d %s\\n\", f1() + f69(), BASH_AGREES, helper()); }\n",
		"mpicc":            "#!/bin/sh\n",
	}
	var sources []string
	for i := range 70 {
		sources = append(sources, fmt.Sprintf("src/f%d.c", i))
		files[sources[i]] = fmt.Sprintf("/* begin */\nint f%d(void) { return %[1]d; }\n/* end */\n", i)
	}
	files["Makefile.am"] = `SUBDIRS = . test
AM_CPPFLAGS = -DQUOTED='"a $$b  \"c\""'
noinst_LTLIBRARIES = libhelper.la
libhelper_la_SOURCES = helper.c
lib_LTLIBRARIES = libmpi.la
libmpi_la_SOURCES = ` + strings.Join(sources, " ") + `
libmpi_la_LIBADD = libhelper.la
pkglib_LTLIBRARIES = plugin.la
plugin_la_LDFLAGS = -module -avoid-version
plugin_la_LIBADD = libmpi.la
bin_PROGRAMS = tinyinfo
tinyinfo_SOURCES = info.c
tinyinfo_LDADD = libmpi.la
dist_bin_SCRIPTS = mpicc
`
	project := &fixture{T: t, dir: dir}
	for name, text := range files {
		project.write(name, text)
	}
	project.run(testenv.Need(t, "autoreconf"), "--install", dir)
	project.check(os.RemoveAll(filepath.Join(dir, "autom4te.cache")))
	return dir
}

func TestRealLibtoolTakesTheShortCuts(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "dash")
	f := newFixture(t, os.DirFS(writeAutotoolsProject(t)), 2)
	recipe := f.read(f.path("site/recipes/tiny.toml"))
	f.write("site/recipes/tiny.toml", "shell = 'dash'\n"+recipe+"\n[[skip]]\ndirs = ['test']\nwhy = 'It fails.'\n")
	f.build()

	if got, want := f.info(f.slot.Prefix), `70 1 a $b  "c"`; got != want {
		t.Errorf("the program says %s, want %s", got, want)
	}
	if log := f.log("configure"); strings.Contains(log, "operator") || !strings.Contains(f.log("make"), "dash ./libtool") {
		t.Errorf("dash did not run it all:\n%s", log)
	}
	if log := f.log("make"); !strings.Contains(log, "@mpiport-libmpi.la.objects") {
		t.Errorf("libmpi was not linked through a response file:\n%s", log)
	}
	if lo := f.read(filepath.Join(f.builder.Home.Scratch, TreeName(f.plan(), f.slot), "objects/src/f1.lo")); !strings.Contains(lo, "short cut") {
		t.Errorf("libtool compiled it the long way:\n%s", lo)
	}
	if log := f.log("install"); strings.Contains(log, "relink") {
		t.Errorf("make install linked again:\n%s", log)
	}
	for file, want := range map[string]string{"bin/tinyinfo": "$ORIGIN/../lib", "lib/tiny/plugin.so": "$ORIGIN/.."} {
		binary, err := elf.Open(filepath.Join(f.slot.Prefix, file))
		f.check(err)
		defer binary.Close()
		if got, _ := binary.DynString(elf.DT_RUNPATH); !slices.Equal(got, []string{want}) {
			t.Errorf("the run path of %s is %q, want %s", file, got, want)
		}
	}

	f.write("site/patches/p", "Why: A test.\n\n--- a/src/f1.c\n+++ b/src/f1.c\n@@ -1,3 +1,3 @@\n /* begin */\n-int f1(void) { return 1; }\n+int f1(void) { return 2; }\n /* end */\n")
	f.setPlatform("[[stack.tiny.patch]]\nfile = 'p'")
	f.build()
	f.check(os.RemoveAll(f.builder.Home.Scratch + "/" + TreeName(f.plan(), f.slot) + "/objects"))
	if got := f.info(f.slot.Prefix); !strings.HasPrefix(got, "71 ") {
		t.Errorf("after the patch the program says %s", got)
	}
	if compiled, log := strings.Count(f.log("make"), "libtool: compile:"), f.log("install"); compiled != 1 || !strings.HasPrefix(log, "copied") {
		t.Errorf("the patch compiled %d files, and installed by\n%s", compiled, log)
	}

	// With the objects gone, configure and the compiler have nothing to do.
	f.check(os.RemoveAll(f.slot.Prefix))
	f.build()
	stats := exec.Command("ccache", "--print-stats")
	stats.Env = append(os.Environ(), "CCACHE_DIR="+filepath.Join(f.builder.Home.Cache(), "ccache"))
	out, err := stats.Output()
	f.check(err)
	if !slices.ContainsFunc(strings.Split(string(out), "\n"), func(line string) bool { return strings.HasPrefix(line, "direct_cache_hit\t7") }) {
		t.Errorf("ccache did not give the 70 objects back:\n%s", out)
	}
}
