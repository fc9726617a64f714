package smoke

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

const (
	mpichMacro   = "#define MPICH_VERSION \"3.4.3\"\n"
	intelLibrary = "\x7f\xff\x00Intel(R) MPI Library %s for Linux* OS\n\x002021.17\x00"
)

// mpichFamily is an install with MPICH's layout. It has no header if that is empty.
func mpichFamily(t *testing.T, header, library string, more map[string]string) string {
	t.Helper()
	files := map[string]string{"lib/libmpi.so": library, "bin/mpiexec": "", "bin/mpiexec.hydra": ""}
	if header != "" {
		files["include/mpi.h"] = header
	}
	maps.Copy(files, more)
	return writeFiles(t, files)
}

func TestTheMostSpecificRecipeWins(t *testing.T) {
	recipes := shipped(t).Recipes()
	// The mark lies across the end of the first window that is searched.
	lateMark := strings.Repeat("\x00", 4<<20-5) + "MVAPICH Version:" + strings.Repeat("\x00", 8<<10)
	for _, c := range []struct{ header, library, want string }{
		{mpichMacro, "MPICH Version:", "mpich 3.4.3"},
		{`#define MPICH_VERSION "4.1"`, "MVAPICH Version:", "mvapich 4.1"},
		{`#define MPICH_VERSION "4.1"`, lateMark, "mvapich 4.1"},
		{`#define MPICH_VERSION "4.1"`, strings.Repeat("\x00", 9<<20) + "MVAPICH Version:", "mvapich 4.1"},
		{mpichMacro + `#define MVAPICH_VERSION "3.0rc"`, "MVAPICH Version      :", "mvapich 3.0rc"},
		{mpichMacro + `#define MVAPICH2_VERSION "2.3.7-1"`, "MVAPICH2 Version      :", "mvapich2 2.3.7-1"},
		{mpichMacro + `#define MVAPICH2_VERSION "2.2rc1"`, "", "mvapich2 2.2rc1"},
		{mpichMacro + `#define I_MPI_VERSION "2021.17.0"`, intelLibrary, "intelmpi 2021.17.0"},
		{"", intelLibrary, "intelmpi 2021.17"},
		{"", "Intel(R) MPI Library 2021.5 for Linux* OS", "intelmpi 2021.5"},
		{"/* left by something else */", intelLibrary, "intelmpi 2021.17"},
	} {
		install, err := Identify(t.Context(), mpichFamily(t, c.header, c.library, nil), recipes)
		if err != nil {
			t.Errorf("%s: %v", c.want, err)
		} else if got := install.Recipe.Name + " " + install.Version.String(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestADerivedStackCanStillBeTestedAsItsBase(t *testing.T) {
	prefix := mpichFamily(t, `#define MPICH_VERSION "4.1"`, "MVAPICH Version:", nil)
	mpich := must(shipped(t).Recipe("mpich"))(t)
	if install := must(Identify(t.Context(), prefix, []*recipe.Recipe{mpich}))(t); install.Recipe != mpich {
		t.Errorf("got %s", install.Recipe.Name)
	}
}

func TestAPrefixWithoutOneWholeMPIGetsOneShortLine(t *testing.T) {
	beside := map[string]string{"include/x/mpich/mpi.h": mpichMacro, "lib/x/libmpich.so": "", "bin/mpiexec.mpich": ""}
	for prefix, want := range map[string]string{
		t.TempDir(): "no mpi.h or library that a recipe knows",
		mpichFamily(t, "", "MVAPICH Version:", nil):                     "no mpi.h or library that a recipe knows",
		writeFiles(t, map[string]string{"lib/libmpi.so": intelLibrary}): "(intelmpi: lib/libmpi.so is there, but no bin/mpiexec.hydra)",
		mpichFamily(t, "", intelLibrary, beside):                        "holds intelmpi and mpich; choose one",
	} {
		_, err := Identify(t.Context(), prefix, shipped(t).Recipes())
		if !usage.Is(err) || !strings.Contains(err.Error(), want) || len(err.Error())-len(prefix) > 160 {
			t.Errorf("got %v, want a short usage error with %q", err, want)
		}
	}
}

// The compiler refuses a prototype that differs from the real one, and the two programs must print the same values.
func TestFallbackHeaderAgreesWithMPICH(t *testing.T) {
	wrapper := testenv.Need(t, "mpicc.mpich")
	if mpich, _ := inspect("/proc/self/exe"); mpich.machine.String() != "EM_X86_64" {
		t.Skip("the header is for x86_64, as Intel MPI is")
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
	source := must(writeSources(filepath.Join(dir, "programs")))(t)
	cc := exec.CommandContext(t.Context(), "cc", "-std=gnu99", "-fsyntax-only", "-Werror=implicit-function-declaration", "-I"+filepath.Join(dir, "ours"), source)
	if output, err := cc.CombinedOutput(); err != nil {
		t.Errorf("the smoke programs need more of the header: %v\n%s", err, output)
	}
}
