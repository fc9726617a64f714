package session

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node/survey"
	"github.com/mpiport/mpiport/internal/result"
	"github.com/mpiport/mpiport/internal/verify/suites"
)

// These tests run Debian's stacks.

func TestDebiansStacksPass(t *testing.T) {
	t.Parallel()
	for _, stack := range []string{"mpich", "openmpi"} {
		testenv.Need(t, "gfortran")
		request := debianRequest(t, stack, Options{})
		// Some known bugs depend on the architecture.
		request.Facts = must(survey.Probe(t.Context(), request.Node, survey.Options{}))(t).Nodes
		res := run(t, request)
		unknown := slices.ContainsFunc(res.Findings, func(f finding.Finding) bool { return f.ID != "known-bug" })
		// Of the conformance tests, one must be named; fortran is a default too.
		if !res.Passed() || unknown || len(res.Tests) != len(suites.Defaults())+len(result.ConformanceTests()) {
			t.Fatalf("%s:\n%s", stack, text(res))
		}
		if ranks := res.Tests[0].Ranks; len(ranks) != 3 {
			t.Errorf("%s: ranks %+v, want three", stack, ranks)
		}
		for _, test := range res.Tests {
			if test.Verdict != result.Pass || test.Runs != 1 || test.Failures != 0 {
				t.Errorf("%s %s: %+v", stack, test.Name, test.Outcome)
			}
			if suites.IsSweep(test.Name) {
				checkSweep(t, test)
			}
		}
		if res.Tests[1].Cases[0].LatencyMicroseconds <= 0 || res.Tests[2].Cases[0].MegabytesPerSecond <= 0 {
			t.Errorf("%s: figures are missing:\n%s", stack, text(res))
		}
		checkContains(t, text(res), "with mpif.h, mpi, mpi_f08")
		if encoded := string(must(json.Marshal(res))(t)); strings.Contains(encoded, `":null`) {
			t.Errorf("%s: a list is null in %s", stack, encoded)
		}
	}
}

func checkSweep(t *testing.T, test result.Test) {
	t.Helper()
	var labels []string
	for _, c := range test.Cases {
		labels = append(labels, c.Transport+" "+c.Buffer)
		if size(c.LastGoodBytes) != 4<<20 || len(c.Counters) != 1 || (c.Counters[0].Moved() > 8e6) != (c.Transport == "tcp") {
			t.Errorf("%s: %+v", test.Name, c)
		}
	}
	if !slices.Equal(labels, []string{"shm static", "shm heap", "tcp static", "tcp heap"}) {
		t.Errorf("%s ran as %q", test.Name, labels)
	}
}

func TestTransportThatWasNotUsedNeverPasses(t *testing.T) {
	t.Parallel()
	request := debianRequest(t, "mpich", Options{Tests: []string{"ring"}, PerNode: 2})
	sharedMemory := recipe.Setting{Env: map[string]string{"UCX_TLS": "self,sm"}}
	request.Recipe.Transports = []recipe.Transport{
		{Name: "tcp", Carrier: recipe.TCP, Setting: sharedMemory},
		{Name: "verbs", Carrier: recipe.Verbs, Setting: sharedMemory},
	}
	res := run(t, request)
	if cases := res.Tests[0].Cases; res.Passed() || cases[0].Verdict != result.Skip || cases[2].Verdict != result.Fail {
		t.Errorf("want tcp skipped and verbs failed:\n%s", text(res))
	}
	checkContains(t, text(res), "transport-not-selected", "rank 0 sent 0 bytes over TCP", "did not move")
}

// userProgram prints what Open MPI 4 does when it may not use CMA, unless that is turned off.
const userProgram = `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int tuned = getenv("OMPI_MCA_btl_vader_single_copy_mechanism") != NULL;
    if (!tuned) fputs("[n1:1] Read -1, expected 4096, errno = 1\n", stderr);
    MPI_Finalize();
    return tuned ? 0 : 3;
}`

func TestProgramRunsWithTheSettingsThatFactsCallFor(t *testing.T) {
	t.Parallel()
	const setting = "OMPI_MCA_btl_vader_single_copy_mechanism"
	request := debianRequest(t, "openmpi", Options{Bind: "hwthread"})
	request.Program = filepath.Join(writeFiles(t, map[string]string{"my test.c": userProgram}), "my test.c")
	request.Facts = []facts.Node{{Name: "n1", Facts: facts.Facts{CMA: &facts.CMA{Access: facts.Denied}}}}
	request.Tests = []string{"startup"}
	keepTransport(request.Recipe, "shm")

	tuned := run(t, request)
	if !tuned.Passed() || tuned.Env[setting] != "none" || len(tuned.Findings) != 1 || tuned.Findings[0].ID != "tuned" {
		t.Fatalf("tuned:\n%s", text(tuned))
	}
	for _, rank := range tuned.Tests[0].Ranks {
		if strings.ContainsAny(rank.CPUs, ",-") {
			t.Errorf("%+v is not bound to one CPU", rank)
		}
	}

	request.NoTune, request.Tests = true, nil
	plain := run(t, request)
	checkOutcomes(t, plain, map[string]want{"program": {result.Crash, none, none}})
	if len(plain.Env) > 0 || len(plain.Findings) != 1 || plain.Findings[0].ID != "cma-denied" {
		t.Fatalf("not tuned:\n%s", text(plain))
	}
	checkContains(t, text(plain), "status 3", setting+"=none")
	log := strings.Split(string(must(os.ReadFile(plain.Tests[0].Log))(t)), "\n")
	checkContains(t, log[plain.Findings[0].Line-1], "Read -1")
}

func TestProgramThatDoesNotCompileIsTheUsersError(t *testing.T) {
	t.Parallel()
	program := filepath.Join(writeFiles(t, map[string]string{"bad.c": "int main(void) {\n return nonesuch; }"}), "bad.c")
	_, err := Run(t.Context(), debianRequest(t, "mpich", Options{Program: program}))
	if !usage.Is(err) {
		t.Fatalf("got %v, want a usage error", err)
	}
	checkContains(t, err.Error(), "bad.c:2:", "nonesuch")
}

// vendorRequest rearranges Debian's MPICH as a vendor's, with the given wrapper.
func vendorRequest(t *testing.T, wrapper string) Request {
	request := debianRequest(t, "mpich", Options{Tests: []string{"startup"}})
	debian := must(request.Locate())(t)
	request.Prefix = writeFiles(t, map[string]string{"bin/mpicc": "#!/bin/sh\n" + wrapper, "lib/.keep": ""})
	for link, target := range map[string]string{
		"include": filepath.Dir(debian.Header), "lib/libmpi.so": debian.Library,
		"bin/mpiexec": debian.Launcher, "bin/hydra_pmi_proxy": "bin/hydra_pmi_proxy",
	} {
		if err := os.Symlink(filepath.Join("/usr", target), filepath.Join(request.Prefix, link)); err != nil {
			t.Fatal(err)
		}
	}
	keepTransport(request.Recipe, "shm")
	return request
}

func TestMissingCompilerIsBypassedAndAnotherInstallsLibraryRefused(t *testing.T) {
	t.Parallel()
	// The library's soname leads the loader to Debian's copy, outside the prefix.
	res := run(t, vendorRequest(t, `exec nonesuch-cc "$@"`))
	checkOutcomes(t, res, map[string]want{"startup": {result.Launch, none, none}})
	checkContains(t, text(res), "wrapper-unusable", "nonesuch-cc", "libmpich.so.12, which is not of the install")
}

func TestStackThatNothingCompilesAgainstFails(t *testing.T) {
	t.Parallel()
	request := vendorRequest(t, "echo no licence; exit 1")
	request.CC = ""
	res := run(t, request)
	checkOutcomes(t, res, map[string]want{"startup": {result.Launch, none, none}})
	checkContains(t, text(res), "| no licence", "compile.log")
}

func TestForeignWrapperThatMakesThisMachinesProgramsIsNotUsed(t *testing.T) {
	t.Parallel()
	files := openMPIFiles()
	files["lib/libmpi.so"] = foreignLibrary
	files["bin/mpicc"] = "#!/bin/sh\nwhile [ $1 != -o ]; do shift; done; cp /bin/sh $2"
	request := offlineRequest(t, files, "n1")
	if _, err := Run(t.Context(), request); !usage.Is(err) || !strings.Contains(err.Error(), "name its platform") {
		t.Errorf("got %v, want a usage error", err)
	}
	checkContains(t, string(must(os.ReadFile(filepath.Join(request.WorkDir, "compile.log")))(t)), "another architecture")
}
