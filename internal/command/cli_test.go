package command_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/command"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/tiny"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mpiport": func() {
		status := command.Main(os.Args[1:])
		// testscript tells only success from failure.
		if status != 0 {
			os.Stderr.WriteString("exit status " + strconv.Itoa(status) + "\n")
		}
		os.Exit(status)
	}})
}

func TestScripts(t *testing.T) {
	for _, program := range []string{"gcc", "make", "ccache", "mpicc.mpich", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gfortran", "s390x-linux-gnu-gcc", "modulecmd", "tcsh", "git",
		"cmake", "ctest", "meson", "ninja", "qemu-aarch64-static"} {
		testenv.Need(t, program)
	}
	if architecture.OfThisMachine() == "x86_64" {
		for _, program := range []string{"mips64el-linux-gnuabi64-g++", "sparc64-linux-gnu-g++", "x86_64-linux-musl-gcc", "qemu-mips64el-static"} {
			testenv.Need(t, program)
		}
	}
	userCache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	native, lmod := tiny.Native(t), os.Getenv("MPIPORT_TEST_LMOD") // the modules package fails CI for want of it
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("MPIPORT_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("MPIPORT_SITE", filepath.Join(env.WorkDir, "site"))
			env.Setenv("MPIPORT_MIRROR", filepath.Join(env.WorkDir, "mirror"))
			env.Setenv("MPIPORT_SOURCES", "mirror")
			env.Setenv("LMOD", filepath.Join(lmod, "lmod/lmod/libexec/lmod"))
			env.Setenv("PLATFORM", native.Name)
			// So that compiling a probe does not begin with the standard library.
			env.Setenv("GOCACHE", filepath.Join(userCache, "go-build"))
			serveGitHub(t, env)
			return tiny.Write(env.WorkDir)
		},
		Condition: func(name string) (bool, error) {
			return name == "on-"+architecture.OfThisMachine() || name == "lmod" && lmod != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await":   await,
			"capture": capture,
			"windows": saveAsOnWindows,
			"posted":  posted,
		},
	})
}

// await PATTERN GLOB waits until a file matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		files, _ := filepath.Glob(ts.MkAbs(args[1]))
		for _, file := range files {
			if text, _ := os.ReadFile(file); pattern.Match(text) {
				return
			}
		}
	}
	ts.Fatalf("no %s came to hold %s", args[1], args[0])
}

// capture NAME PATTERN sets a variable to the pattern's group in the last standard output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
		return
	}
	ts.Setenv(args[0], match[1])
}

// windows FILE... gives files a byte order mark and CRLF.
func saveAsOnWindows(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte("\ufeff"+strings.ReplaceAll(ts.ReadFile(file), "\n", "\r\n")), 0o666))
	}
}
