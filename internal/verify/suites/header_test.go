package suites

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/install"
)

// The compiler refuses a prototype that differs from the real one, and the two programs must print the same values.
func TestFallbackHeaderAgreesWithMPICH(t *testing.T) {
	wrapper := testenv.Need(t, "mpicc.mpich")
	if mpich, _ := install.Inspect("/proc/self/exe"); mpich.Machine != "EM_X86_64" {
		testenv.Lacks(t, "the header is for x86_64, as Intel MPI is")
	}
	header := string(must(must(shipped(t).Recipe("intelmpi"))(t).ReadFile("mpi.h"))(t))
	var values []string
	for _, match := range regexp.MustCompile(`(?m)^#define (MPI_\w+)`).FindAllStringSubmatch(header, -1) {
		if !strings.HasSuffix(match[1], "VERSION") { // Intel MPI's standard is older than MPICH 4's
			values = append(values, match[1])
		}
	}
	for _, name := range []string{"Comm", "Datatype", "Errhandler", "Group", "Info", "Op", "Request", "Win", "Aint", "Offset", "File", "Status"} {
		values = append(values, "sizeof(MPI_"+name+")")
	}
	for _, field := range []string{"SOURCE", "TAG", "ERROR"} {
		values = append(values, "offsetof(MPI_Status, MPI_"+field+")")
	}
	prototypes := regexp.MustCompile(`(?m)^(int|double) MPI_.*`).FindAllString(header, -1)
	program := "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n" + strings.Join(prototypes, "\n") + "\nint main(void) {\n"
	for _, value := range values {
		program += fmt.Sprintf("printf(\"%%s %%ld\\n\", %q, (long)(%[1]s));\n", value)
	}
	dir := writeFiles(t, map[string]string{"values.c": program + "}\n", "ours/mpi.h": header})
	printed := func(compiler string, flags ...string) []string {
		binary := filepath.Join(dir, "values")
		output, err := exec.CommandContext(t.Context(), compiler, append(flags, "-o", binary, filepath.Join(dir, "values.c"))...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", compiler, err, output)
		}
		defer os.Remove(binary)
		return strings.Split(string(must(exec.CommandContext(t.Context(), binary).Output())(t)), "\n")
	}
	ours, theirs := printed("cc", "-Wall", "-Werror", "-I"+filepath.Join(dir, "ours")), printed(wrapper)
	if len(ours) < 100 || len(prototypes) < 100 {
		t.Fatalf("only %d values and %d prototypes were compared", len(ours), len(prototypes))
	}
	for i := range ours {
		if ours[i] != theirs[i] {
			t.Errorf("we have %s, and MPICH has %s", ours[i], theirs[i])
		}
	}

	// Without Intel MPI at hand, this shows that the header covers the smoke programs.
	source := must(writeSources(embedded, filepath.Join(dir, "programs"), table))(t)
	cc := exec.CommandContext(t.Context(), "cc", "-std=gnu99", "-fsyntax-only", "-Werror=implicit-function-declaration", "-I"+filepath.Join(dir, "ours"), source)
	if output, err := cc.CombinedOutput(); err != nil {
		t.Errorf("the smoke programs need more of the header: %v\n%s", err, output)
	}
}
