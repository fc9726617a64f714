package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testcluster"
)

// Rank 0 overflows in line 9, and rank 1 stores to a misaligned address in line 10.
const twoFaults = `#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    int rank, words[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    close(2); /* as a launcher may lose it */
    if (rank == 0) words[0] = 0x7fffffff + argc;
    if (rank == 1) *(int *)((char *)words + rank) = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    ENDING;
    return MPI_Finalize();
}
`

func sanitizedRequest(t *testing.T, stack, ending string) Request {
	program := filepath.Join(writeFiles(t, map[string]string{"faults.c": strings.Replace(twoFaults, "ENDING", ending, 1)}), "faults.c")
	request := debianRequest(t, stack, Options{Program: program})
	request.Install.Options = map[string]string{"sanitize": "undefined"}
	request.Env = append(os.Environ(), "MPICH_CC=gcc -fsanitize=undefined", "OMPI_CC=gcc -fsanitize=undefined")
	request.Recipe.Transports = nil
	return request
}

func checkBothFaults(t *testing.T, request Request) {
	t.Helper()
	res := run(t, request)
	var found strings.Builder
	for _, f := range res.Findings {
		found.WriteString(f.ID + " " + filepath.Base(strings.SplitN(f.Evidence, ": ", 2)[0]) + "\n")
	}
	checkContains(t, found.String(), "sanitizer-overflow faults.c:9 in main", "sanitizer-misaligned faults.c:10 in main")
	if res.Passed() {
		t.Errorf("it passed:\n%s", text(res))
	}
}

func TestSanitizerReportsOfAJobThatCrashes(t *testing.T) {
	checkBothFaults(t, sanitizedRequest(t, "mpich", "_exit(3)"))
}

func TestSanitizerReportsComeFromEachHost(t *testing.T) {
	testcluster.WithSlurm(t)
	for _, c := range [][3]string{{"ssh:n[1-2]", "mpich"}, {"ssh:n[1-2]", "openmpi"}, {"slurm", "openmpi", "srun"}} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			request := sanitizedRequest(t, c[1], "")
			request.Node, request.Nodes, request.PerNode, request.Launcher = onCluster(t, c[0], Request{}).Node, 2, 1, c[2]
			checkBothFaults(t, request)
		})
	}
}
