package session

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testcluster"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

// mixedRequest sets Debian's Open MPI against itself, or else the x86_64 and the i686
// install that MPIPORT_TEST_MIXED names, with a colon between them.
func mixedRequest(t *testing.T, options Options) MixedRequest {
	t.Helper()
	request := MixedRequest{Request: debianRequest(t, "openmpi", options)}
	if refusal := RuledOut(request.Install); refusal != nil {
		testenv.Lacks(t, "the distribution's Open MPI will not do: %s", refusal.Why)
	}
	request.Sides = [2]Side{{Install: request.Install, Platform: "left"}, {Install: request.Install, Platform: "right"}}
	for i, prefix := range filepath.SplitList(os.Getenv("MPIPORT_TEST_MIXED")) {
		request.Sides[i].Install = must(install.Identify(t.Context(), prefix, []*recipe.Recipe{request.Recipe}))(t)
		request.Sides[i].CC = []string{"x86_64-linux-gnu-gcc", "i686-linux-gnu-gcc"}[i]
	}
	return request
}

func passMixed(t *testing.T, request MixedRequest) result.Mixed {
	t.Helper()
	res := must(RunMixed(t.Context(), request))(t)
	if !res.Passed() || len(res.Directions) != 2 {
		t.Fatalf("%d directions:\n%s", len(res.Directions), text(res.Smoke))
	}
	for _, direction := range res.Directions {
		t.Logf("%s, from %s to %s\n%s", direction, direction.FromHosts, direction.ToHosts, text(result.Smoke{Tests: direction.Tests}))
	}
	return res
}

func TestMixedOnOneMachine(t *testing.T) {
	res := passMixed(t, mixedRequest(t, Options{Tests: []string{"io", "osu", "collectives", "startup"}}))
	var verdicts, directions []string
	for _, test := range res.Tests {
		verdicts = append(verdicts, test.Name+" "+string(test.Verdict))
	}
	if want := []string{"startup pass", "collectives pass", "io skip", "osu skip"}; !slices.Equal(verdicts, want) {
		t.Errorf("got %q, want %q", verdicts, want)
	}
	for _, c := range res.Tests[1].Cases {
		directions = append(directions, c.Transport+" "+c.Direction)
	}
	if want := []string{"tcp left -> right", "tcp right -> left"}; !slices.Equal(directions, want) {
		t.Errorf("got %q, want %q", directions, want)
	}
}

// TestMixedSidesHaveTheirOwnDaemon is also run as an ordinary user.
func TestMixedSidesHaveTheirOwnDaemon(t *testing.T) {
	dir := writeFiles(t, map[string]string{"apart.c": `#include <mpi.h>
#include <unistd.h>
int main(void) {
    int parent = getppid(), parents[2], together;
    MPI_Comm host;
    MPI_Init(0, 0);
    MPI_Allgather(&parent, 1, MPI_INT, parents, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &together);
    MPI_Finalize();
    return parents[0] == parents[1] || together != 1;
}`})
	passMixed(t, mixedRequest(t, Options{Program: filepath.Join(dir, "apart.c")}))
}

func TestMixedWithoutRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		testenv.Lacks(t, "only root can become another user")
	}
	testenv.Need(t, "mpicc.openmpi")
	// That user may enter neither the test's own directory nor the one that holds its binary.
	dir := must(os.MkdirTemp("", "mixed"))(t)
	t.Cleanup(func() { os.RemoveAll(dir) })
	binary := filepath.Join(dir, "smoke.test")
	if err := os.WriteFile(binary, must(os.ReadFile("/proc/self/exe"))(t), 0o755); err != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatalf("cannot share %s: %v", dir, err)
	}
	cmd := exec.Command(binary, "-test.v", "-test.run=^TestMixedSidesHaveTheirOwnDaemon$")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir, "TMPDIR="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !strings.Contains(string(output), "--- PASS") {
		testenv.Lacks(t, "%s", output)
	}
}

func TestMixedAcrossHosts(t *testing.T) {
	testcluster.WithSlurm(t)
	tests := []string{"startup", "datatypes"}
	if os.Getenv("MPIPORT_TEST_MIXED") != "" {
		tests = nil
	}
	for _, spec := range []string{"ssh:n1,n2", "slurm"} {
		t.Run(spec, func(t *testing.T) {
			request := mixedRequest(t, Options{Tests: tests, PerNode: 1})
			request.Node = must(kinds.Open(t.Context(), nodespec.MustParse(spec), node.Options{CacheDir: t.TempDir(), Nodes: 2}))(t)
			t.Cleanup(func() { request.Node.Close() })
			for i, direction := range passMixed(t, request).Directions {
				ranks := direction.Tests[0].Ranks
				if want := []string{"n1", "n2", "n1"}[i:]; len(ranks) != 2 || ranks[0].Host != want[0] || ranks[1].Host != want[1] {
					t.Errorf("%s ran as %+v", direction, ranks)
				}
			}
		})
	}
}
