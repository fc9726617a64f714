package target

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/config/catalog"
	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

func shipped(t *testing.T) func(name string) *platform.Platform {
	t.Helper()
	c, err := catalog.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(name string) *platform.Platform {
		p, err := c.Platform(name, "")
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

func TestAnInstallIsHeldAgainstItsPlatform(t *testing.T) {
	const library = " -shared -fPIC"
	named := shipped(t)
	for _, c := range []struct{ platform, command, want string }{
		{"armhf", "arm-linux-gnueabihf-gcc", ""},
		{"armhf", "arm-linux-gnueabihf-gcc -static", ""},
		{"armhf", "arm-linux-gnueabihf-gcc -Wl,-dynamic-linker,/gentoo/lib/ld-linux-armhf.so.3", ""},
		{"armhf", "arm-linux-gnueabihf-gcc -Wl,-dynamic-linker,/lib/ld-linux.so.3", "asks for the loader /lib/ld-linux.so.3"},
		{"armhf", "arm-linux-gnueabihf-gcc -mfloat-abi=soft -nostdlib" + library, "ABI, hard-float"},
		{"armhf", "aarch64-linux-gnu-gcc", "is for EM_AARCH64"},
		{"riscv64", "riscv64-linux-gnu-gcc" + library, ""},
		{"riscv64", "riscv64-linux-gnu-gcc -mabi=lp64 -nostdlib" + library, "ABI, lp64d"},
		{"x86_64-musl", "x86_64-linux-musl-gcc", ""},
		{"x86_64-musl", "x86_64-linux-gnu-gcc", "asks for the loader /lib64/ld-linux-x86-64.so.2"},
		{"x86_64-musl", "x86_64-linux-gnu-gcc" + library, "needs the C library libc.so.6"},
		{"x86_64", "x86_64-linux-musl-gcc" + library, "needs the C library libc.so,"},
	} {
		t.Run(c.platform+" "+c.command, func(t *testing.T) {
			if strings.HasPrefix(c.command, "x86_64") && architecture.OfThisMachine() != "x86_64" {
				testenv.Lacks(t, "Debian has a musl compiler only for the machine's own architecture")
			}
			prefix, words := t.TempDir(), strings.Fields(c.command)
			link := exec.Command(testenv.Need(t, words[0]), append(words[1:], "-x", "c", "-", "-o", filepath.Join(prefix, "made"))...)
			link.Stdin = strings.NewReader(`int puts(const char *); int main(void) { return puts(""); }`)
			if out, err := link.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if err := os.WriteFile(filepath.Join(prefix, "a-script"), []byte("#!/bin/sh\n"), 0o755); err != nil {
				t.Fatal(err)
			}
			err := CheckInstall(named(c.platform), prefix)
			if (err == nil) != (c.want == "") || err != nil && (!strings.HasPrefix(err.Error(), "made ") || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestHostsAreHeldAgainstThePlatform(t *testing.T) {
	host := func(name string, page int, features ...string) facts.Node {
		return facts.Node{Name: name, Facts: facts.Facts{Arch: "aarch64", PageSize: page, CPU: &facts.CPU{Features: features}}}
	}
	p := shipped(t)("aarch64-sve")
	if got := JobFindings(p, []facts.Node{host("n1", 65536, "asimd", "sve"), host("unknown", 0)}); got != nil {
		t.Errorf("neither contradicts it: %+v", got)
	}
	got := JobFindings(p, []facts.Node{host("n1", 4096, "sve"), host("n2", 4096, "asimd"), {Name: "n3", Error: "down"}})
	want := [][2]string{{"page_size is 4096, and platforms/aarch64-sve.toml:", "declares 65536 (on n1, n2)"}, {"cpu.features lacks sve", "(on n2)"}, {"nothing was probed: down", "(on n3)"}}
	if len(got) != len(want) {
		t.Fatalf("%+v", got)
	}
	for i, f := range got {
		if !strings.HasPrefix(f.Evidence, want[i][0]) || !strings.HasSuffix(f.Evidence, want[i][1]) {
			t.Errorf("got %q, want %q", f.Evidence, want[i])
		}
	}
}
