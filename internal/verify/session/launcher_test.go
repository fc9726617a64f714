package session

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
)

const standInRecipe = `
default = "1.0"
url     = "file:///stand-in-{version}.tar.gz"

[[release]]
version = "1.0"
sha256  = "0000000000000000000000000000000000000000000000000000000000000000"

[identify]
version = ['STAND_IN (\S+)']

[[layout]]
header   = "include/stand-in.h"
library  = ["lib/libstand-in.a"]
launcher = "bin/mpiexec"
why      = "A test's."
`

// standInRequest tests a made-up stack, whose recipe ends with tables and has files beside it.
func standInRequest(t *testing.T, tables string, beside, files map[string]string) Request {
	t.Helper()
	site := map[string]string{"recipes/stand-in.toml": standInRecipe + tables}
	for name, text := range beside {
		site["recipes/stand-in/"+name] = text
	}
	r := must(must(catalog.LoadFrom("", []string{writeFiles(t, site)}))(t).Recipe("stand-in"))(t)
	files["include/stand-in.h"], files["lib/libstand-in.a"] = "// STAND_IN 1.0", ""
	local := must(kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()}))(t)
	t.Cleanup(func() { local.Close() })
	return Request{Install: must(install.Identify(t.Context(), writeFiles(t, files), []*recipe.Recipe{r}))(t), Node: local, WorkDir: t.TempDir()}
}

func TestOwnTestsReplaceTheMPITests(t *testing.T) {
	const tables = `
[launcher]
ranks = ["{ranks}"]

[[own_test]]
name    = "startup"
files   = ["hello.c", "word.h"]
compile = ["{cc}", "-o", "{output}", "{source}"]
expect  = 'rank (\d+) passed'
why     = "A test's."
`
	const hello = "#include <stdio.h>\n#include <stdlib.h>\n#include \"word.h\"\nint main(void) { printf(\"rank %s \" WORD \"\\n\", getenv(\"RANK\")); }\n"
	for _, c := range []struct{ word, launcher, want string }{
		{`"passed"`, `RANK=0 "$2"; RANK=1 "$2"`, "startup       pass"},
		{`"failed"`, `RANK=0 "$2"; RANK=1 "$2"`, "rank 0 of 2 never said that it passed"},
		{`"passed"`, `RANK=0 "$2"; RANK=0 "$2"`, "2 processes are all rank 0"},
		{`"passed"`, `RANK=0 "$2"; RANK=1 "$2"; exit 3`, "ended with status 3"},
		{`nonsense`, ``, "does not compile"},
	} {
		beside := map[string]string{"hello.c": hello, "word.h": "#define WORD " + c.word}
		res := run(t, standInRequest(t, tables, beside, map[string]string{"bin/mpiexec": "#!/bin/sh\n" + c.launcher}))
		if checkContains(t, text(res), c.want); len(res.Tests) != 1 || res.Passed() != strings.HasSuffix(c.want, " pass") {
			t.Errorf("%+v:\n%s", c, text(res))
		}
	}
}

// The node is open before the modules are loaded, so that nothing can reach it through our own environment.
func TestWrapperLauncherAndRanksGetTheInstallsModules(t *testing.T) {
	const tables = `
[launcher]
ranks = ["{ranks}"]

[[own_test]]
name    = "startup"
files   = ["rank.sh"]
compile = ["module-cc", "{source}", "{output}"]
expect  = 'rank (\d+) has the module'
why     = "A test's."
`
	tools := writeFiles(t, map[string]string{
		"module-cc":  "#!/bin/sh\ninstall \"$1\" \"$2\"",
		"module-run": "#!/bin/sh\nRANK=0 \"$1\"; RANK=1 \"$1\"",
	})
	request := standInRequest(t, tables, map[string]string{"rank.sh": "#!/bin/sh\necho rank $RANK has $WORD"}, map[string]string{
		"bin/mpiexec":        "#!/bin/sh\nmodule-run \"$2\"",
		"modulecmd":          "#!/bin/sh\necho 'export LOADEDMODULES=cc/1 WORD=\"the module\" PATH=" + tools + ":$PATH'",
		install.ManifestName: `{"schema": 1, "compiler": {"modules": ["cc/1"]}}`,
	})
	t.Setenv("LMOD_CMD", request.Prefix+"/modulecmd")
	request.Install = must(install.Identify(t.Context(), request.Prefix, []*recipe.Recipe{request.Recipe}))(t)
	if res := run(t, request); !res.Passed() {
		t.Error(text(res))
	}
	request.Modules = nil
	if res := run(t, request); res.Passed() {
		t.Errorf("it passes without the module:\n%s", text(res))
	}
}
