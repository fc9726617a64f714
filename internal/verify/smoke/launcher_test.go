package smoke

import (
	"os"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/usage"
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

const twoLaunchers = `
[borrow]
from   = "mpich"
tables = ["launcher", "launch"]

[launchers.mpirun_rsh]
program   = ["bin/mpirun_rsh"]
arguments = ["{args}", "-np", "{ranks}", "-hostfile", "{hostfile}", "{exports}"]
export    = ["{name}={value}"]

[[launch]]
env = { FOR_ALL = "a b" }
why = "A test's."

[[launch]]
launcher = "mpirun_rsh"
env      = { FOR_ONE = "{ppn}" }
args     = ["-ssh"]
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

func TestEachLauncherGetsItsOwnLine(t *testing.T) {
	const show = "#!/bin/sh\nprintf '<%s>' \"${0##*/}\" \"$@\"; echo; [ \"$4\" != -hostfile ] || cat \"$5\"\n"
	request := standInRequest(t, twoLaunchers, nil, map[string]string{"bin/mpiexec": show, "bin/mpirun_rsh": show})
	host := request.Node.Hosts()[0] + "\n"
	hydra := []string{"<mpiexec><-rmk><user><-launcher><fork>", "<-bind-to><none><-n><2><program>\n"}
	for name, parts := range map[string][]string{
		"": hydra, "hydra": hydra,
		"mpirun_rsh": {"<mpirun_rsh><-ssh><-np><2><-hostfile></", "/hostfile><FOR_ALL=a b><FOR_ONE=2><program>\n" + host + host},
	} {
		request.Launcher = name
		s := must(newSession(request))(t)
		s.nodePrefix = s.Prefix
		job := s.job(defaultTransport, 2, []string{"program"})
		end := must(s.launch(t.Context(), "test", job, &excerpt{}))(t)
		log := string(must(os.ReadFile(end.log))(t))
		if checkContains(t, log, parts...); strings.Contains(log, "FOR_ONE") != (name == "mpirun_rsh") {
			t.Errorf("%s:\n%s", name, log)
		}
		checkContains(t, byHand(t, end.aftermath.Rerun), parts...)
	}
}

type slurmOnPaper struct{ hostsOnly }

func (slurmOnPaper) Name() string { return "slurm:debug" }

func TestWrongLauncherIsAUsageError(t *testing.T) {
	request := standInRequest(t, twoLaunchers, nil, map[string]string{"bin/mpiexec": ""})
	request.Facts = []facts.Node{{Name: "n1", Facts: facts.Facts{Slurm: &facts.Slurm{MPI: []string{"none", "pmi2"}}}}}
	for _, c := range []struct {
		launcher, message string
		node              node.Node
	}{
		{"ibrun", "choose from mpiexec, mpirun, hydra, srun", request.Node},
		{"mpirun_rsh", "lacks the launcher mpirun_rsh; give --launcher one of mpiexec, mpirun, hydra, srun", request.Node},
		{"hydra:pmix", "has no plug-ins", request.Node},
		{"srun", "give --on slurm", request.Node},
		{"srun:pmix", "offers none, pmi2", slurmOnPaper{hostsOnly{hosts: []string{"n1"}}}},
		{"srun:", "name a plug-in", slurmOnPaper{hostsOnly{hosts: []string{"n1"}}}},
	} {
		request.Launcher, request.Node = c.launcher, c.node
		if _, err := newSession(request); !usage.Is(err) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v, want a usage error with %q", c.launcher, err, c.message)
		}
	}
}

func TestMPICHWithoutHydraIsStartedBySrun(t *testing.T) {
	request := paperRequest(t, map[string]string{"include/mpi.h": `#define MPICH_VERSION "4.0.2"`, "lib/libmpi.so": ""}, "n1")
	if _, err := newSession(request); !usage.Is(err) || !strings.Contains(err.Error(), "has only the launcher srun") {
		t.Errorf("got %v", err)
	}
	request.Node = slurmOnPaper{hostsOnly{hosts: []string{"n1"}}}
	s := must(newSession(request))(t)
	s.parts.Links = []string{"libpmix.so.2"}
	if err := s.chooseLauncher(); err != nil {
		t.Fatal(err)
	}
	checkContains(t, shellLine(nil, s.job(defaultTransport, 2, nil).Args), "srun --mpi=pmix ")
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
		{`"passed"`, `RANK=0 "$2"; RANK=1 "$2"`, "startup      pass"},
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
	t.Setenv("LMOD_CMD", request.Install.Prefix+"/modulecmd")
	request.Install = must(install.Identify(t.Context(), request.Install.Prefix, []*recipe.Recipe{request.Install.Recipe}))(t)
	if res := run(t, request); !res.Passed() {
		t.Error(text(res))
	}
	request.Install.Modules = nil
	if res := run(t, request); res.Passed() {
		t.Errorf("it passes without the module:\n%s", text(res))
	}
}
