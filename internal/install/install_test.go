package install

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/recipe"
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

func TestIdentify(t *testing.T) {
	mpich := map[string]string{"include/mpi.h": `#define MPICH_VERSION "3.4a2"`, "lib64/libmpi.a": "", "bin/mpiexec": ""}
	for want, files := range map[string]map[string]string{"openmpi 4.1.8": openMPIFiles(), "mpich 3.4a2": mpich} {
		if install := identified(t, files); install.Recipe.Name+" "+install.Version.String() != want || install.Cross {
			t.Errorf("got %+v, want %s", install, want)
		}
	}

	foreign := openMPIFiles()
	foreign["lib/libmpi.so"] = foreignLibrary
	if install := identified(t, foreign); !install.Cross || install.CC != "" {
		t.Errorf("got %+v, want a cross install", install)
	}
}

func TestIdentifySaysWhatIsWrong(t *testing.T) {
	noLauncher, both := openMPIFiles(), openMPIFiles()
	delete(noLauncher, "bin/mpiexec")
	both["include/x/mpich/mpi.h"], both["lib/x/libmpich.so"], both["bin/mpiexec.mpich"] = `#define MPICH_VERSION "4.0"`, "", ""
	for prefix, message := range map[string]string{
		t.TempDir():               "found no MPI",
		t.TempDir() + "/nonesuch": "no such file",
		writeFiles(t, noLauncher): "but no bin/mpiexec",
		writeFiles(t, both):       "mpich and openmpi; choose one with --stack",
	} {
		if _, err := Identify(t.Context(), prefix, shipped(t).Recipes()); !usage.Is(err) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want a usage error with %q", err, message)
		}
	}
}

func TestAnInstallCarriesTheModulesOfItsManifest(t *testing.T) {
	const modulecmd = "#!/bin/sh\n[ $3 = cc/1 ] && echo 'export LOADEDMODULES=cc/1 CC_ROOT=/cc PATH=/cc/bin:$PATH'\n"
	t.Setenv("LMOD_CMD", writeFiles(t, map[string]string{"modulecmd": modulecmd})+"/modulecmd")
	files := openMPIFiles()
	files[ManifestName] = `{"schema": 1, "options": {"ucx": ""}, "compiler": {"modules": ["cc/1"]}}`
	i := identified(t, files)
	if env := i.Env(process.Env{"PATH=/mine"}); env.Get("PATH") != "/cc/bin:/mine" || env.Get("CC_ROOT") != "/cc" || len(i.Options) != 1 {
		t.Errorf("got %q for %+v", env, i)
	}
	if os.Getenv("CC_ROOT") != "" {
		t.Error("our own environment changed")
	}

	files[ManifestName] = `{"schema": 1, "compiler": {"modules": ["gone/2"]}}`
	if i := identified(t, files); i.ModulesError == nil || !strings.Contains(i.ModulesError.Error(), "gone/2") {
		t.Errorf("got %+v, want the install and why its module does not load", i)
	}
}

func identified(t *testing.T, files map[string]string) Install {
	t.Helper()
	return must(Identify(t.Context(), writeFiles(t, files), shipped(t).Recipes()))(t)
}

// foreignLibrary is the ELF header of a library for m68k.
var foreignLibrary = "\x7fELF\x01\x02\x01" + strings.Repeat("\x00", 9) + "\x00\x03\x00\x04\x00\x00\x00\x01" + strings.Repeat("\x00", 28)

func openMPIFiles() map[string]string {
	return map[string]string{
		"include/mpi.h": "#define OMPI_MAJOR_VERSION 4\r\n#define OMPI_MINOR_VERSION 1\r\n#define OMPI_RELEASE_VERSION 8\r\n",
		"lib/libmpi.la": "", "lib/libmpi.so": "", "bin/mpiexec": "",
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// shipped returns recipes that the test may change.
func shipped(t *testing.T) *catalog.Catalog { return must(catalog.LoadFrom("", nil))(t) }

// writeFiles makes a directory of executable files.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
