package vm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/testenv"
)

// useMirror makes url the only archive that apt knows.
func useMirror(t *testing.T, url string) {
	testenv.Need(t, "apt-get")
	dir := t.TempDir()
	write(t, filepath.Join(dir, "sources.list"), "deb "+url+"/debian stable main\n")
	write(t, filepath.Join(dir, "apt.conf"), fmt.Sprintf(
		`Dir::Etc %q; Dir::State %[1]q; Dir::Cache %[1]q; Acquire::http::Proxy "DIRECT";`, dir))
	t.Setenv("APT_CONFIG", filepath.Join(dir, "apt.conf"))
}

func TestAnUnusableMirrorIsNamedAndNothingIsCached(t *testing.T) {
	down := httptest.NewServer(nil)
	down.Close()
	unsigned := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/InRelease") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "Suite: stable\nComponents: main\nArchitectures: arm64")
	}))
	defer unsigned.Close()
	for reason, url := range map[string]string{"connection refused": down.URL, "is not signed": unsigned.URL} {
		t.Run(reason, func(t *testing.T) {
			useMirror(t, url)
			config := Config{DebianArch: "arm64", KernelPackage: "linux-image-arm64", CacheDir: t.TempDir()}
			_, err := makeImage(t.Context(), config)
			if err == nil || usage.Is(err) || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), url) {
				t.Errorf("got %v", err)
			}
			entries, _ := os.ReadDir(config.CacheDir)
			for _, entry := range entries {
				if entry.IsDir() {
					t.Errorf("%s was left", entry.Name())
				}
			}
		})
	}
}

func TestWrongPathsAreUsageErrors(t *testing.T) {
	dir := t.TempDir()
	for want, config := range map[string]Config{
		"no such file":  {Kernel: filepath.Join(dir, "Image")},
		"is not a file": {Kernel: dir},
		"but no kernel": {Modules: dir},
	} {
		if _, err := makeImage(t.Context(), config); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %q", err, want)
		}
	}
}

func TestLinksResolveInsideTheirSysroot(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "usr/lib/libc.so.6"), "")
	for name, target := range map[string]string{"lib": "/usr/lib", "usr/lib/up": "../../../../lib/libc.so.6", "loop": "loop"} {
		must(t, os.Symlink(target, filepath.Join(root, name)))
	}
	if got, err := resolveInside(root, "lib/up"); err != nil || got != filepath.Join(root, "usr/lib/libc.so.6") {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := resolveInside(root, "loop"); err == nil {
		t.Errorf("a loop resolved to %s", got)
	}
}

func TestModulesAreFoundPackedAndUnderEitherSpelling(t *testing.T) {
	dir := t.TempDir()
	for name, depends := range map[string]string{"top": "mid_dle,base", "mid-dle": "base", "base": "", "other": ""} {
		compile := exec.Command(testenv.Need(t, "cc"), "-xc", "-c", "-", "-o", filepath.Join(dir, name+".ko"))
		compile.Stdin = strings.NewReader(`__attribute__((section(".modinfo"))) const char info[] = "name=x\0depends=` + depends + `";`)
		must(t, compile.Run())
	}
	must(t, exec.Command(testenv.Need(t, "xz"), filepath.Join(dir, "mid-dle.ko")).Run())
	modules, err := loadOrder(t.Context(), dir, []string{"built_in", "top", "base"})
	must(t, err)
	var names []string
	for _, module := range modules {
		names = append(names, module.name)
	}
	if got := strings.Join(names, " "); got != "base mid_dle top" {
		t.Errorf("the order is %s", got)
	}
}

func TestADirectoryPastTheLimitIsRefused(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "sparse"), "")
	must(t, os.Truncate(filepath.Join(dir, "sparse"), maxDirBytes+1))
	if _, err := scanDir(t.Context(), dir, ""); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestTheConsoleKeepsItsEndAsPlainText(t *testing.T) {
	var c console
	for line := range 20_000 {
		fmt.Fprintf(&c, "\x1bline %d\r\n", line)
	}
	report := c.report()
	if len(c.end) > consoleBytes || strings.Count(report, "\n") != consoleLines ||
		!strings.HasSuffix(report, "    line 19999") || strings.ContainsAny(report, "\x1b\r") {
		t.Errorf("kept %d bytes:\n%q", len(c.end), report)
	}
}
