package tools

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/process"
	"github.com/mpiport/mpiport/internal/dev/testdebian"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestAnEmulatorRunsOnItsOwnLibrariesFromAMovedHome(t *testing.T) {
	cc, work := testenv.Need(t, "gcc"), t.TempDir()
	compile := func(source string, args ...string) string {
		must(process.Command{Args: append([]string{cc, "-w", "-xc", "-"}, args...), Dir: work, Stdin: strings.NewReader(source)}.Output(t.Context()))(t)
		return string(must(os.ReadFile(filepath.Join(work, args[len(args)-1])))(t))
	}
	library := compile(`const char *word = "own";`, "-shared", "-fPIC", "-o", "libword.so")
	const source = "#include <stdio.h>\nextern const char *word; int main(int n, char **v) { printf(\"%s %s\", word, v[n-1]); }"
	dynamic := compile(source, "-L.", "-lword", "-o", "dynamic")
	static := compile(source+`const char *word = "static";`, "-static", "-o", "static")
	loader := must(loaderOf(filepath.Join(work, "dynamic")))(t)
	testdebian.Mirror(t,
		testdebian.Package{Name: "qemu-system", Control: "Depends: libs", Files: map[string]string{"usr/bin/qemu-system-x": dynamic}},
		testdebian.Package{Name: "qemu-static", Files: map[string]string{"usr/bin/qemu-x-static": static}},
		testdebian.Package{Name: "libs", Files: map[string]string{
			"usr/lib/x-linux-gnu/libword.so": library, "lib/x-linux-gnu/" + filepath.Base(loader): string(must(os.ReadFile(loader))(t)),
		}})

	in := Installer{Dir: Dir(filepath.Join(work, "tools")), Progress: io.Discard}
	for _, e := range []Emulator{{testdebian.Arch, "qemu-system", "qemu-system-x"}, {testdebian.Arch, "qemu-static", "qemu-x-static"}} {
		must(0, in.Emulator(t.Context(), e))(t)
	}
	if err := in.Emulator(t.Context(), Emulator{testdebian.Arch, "qemu-static", "qemu-y-static"}); err == nil || !strings.Contains(err.Error(), "has no program qemu-y-static") {
		t.Errorf("got %v", err)
	}
	moved := Dir(filepath.Join(work, "other place"))
	must(0, os.Rename(string(in.Dir), string(moved)))(t)
	for program, want := range map[string]string{"qemu-system-x": "own a b", "qemu-x-static": "static a b"} {
		if got, err := (process.Command{Args: []string{filepath.Join(moved.Bin(), program), "a b"}}).Output(t.Context()); got != want {
			t.Errorf("%s: %q, %v", program, got, err)
		}
	}
}
