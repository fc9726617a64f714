package dist

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/mpiport/mpiport/internal/base/architecture"
	"github.com/mpiport/mpiport/internal/base/usage"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/dev/tiny"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The other architectures' drivers would take minutes to compile, and could not run here.
func TestAnArchiveWorksWithoutGoOrRoot(t *testing.T) {
	for _, program := range []string{"aarch64-linux-gnu-gcc", "qemu-system-aarch64", "make", "sha256sum"} {
		testenv.Need(t, program)
	}
	// Another user cannot enter t.TempDir.
	dir, err := os.MkdirTemp("", "dist-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))
	must(t, tiny.Write(dir))
	release := Whole("../../..", filepath.Join(dir, "dist"), io.Discard)
	here, _ := architecture.Find(architecture.OfThisMachine())
	release.Drivers, release.Probes = []architecture.Architecture{here}, []string{here.Name, "aarch64"}
	_, err = release.Make(t.Context())
	must(t, err)

	user := exec.Command("sh", "-exc", `
		(cd dist && sha256sum --check `+Sums+`)
		mkdir opt bin empty
		tar -C opt --strip-components=1 -xzf dist/mpiport_*_linux_`+runtime.GOARCH+`.tar.gz
		ls opt/LICENSE opt/NOTICE opt/docs/guides/site.md opt/licenses/go/LICENSE opt/licenses/github.com/spf13/cobra/LICENSE.txt
		grep -q 'The Go Authors' opt/licenses/go/LICENSE
		test -z "$(tar -tzf dist/mpiport_*.tar.gz | sort | uniq -d)"
		ln -s ../opt/mpiport bin/
		printf '#!/bin/sh\nexit 1\n' >bin/go && chmod +x bin/go
		cd empty
		mpiport version
		../opt/mpiprobe --version
		mpiport build aarch64 --stack tiny --no-smoke
		mpiport probe aarch64 --on vm
		ls -A | grep . && exit 1 || true`)
	user.Dir = dir
	user.Env = append(os.Environ(), "PATH="+dir+"/bin:"+os.Getenv("PATH"), "HOME="+dir+"/home", "XDG_DATA_HOME=", "MPIPORT_HOME=", "MPIPORT_SCRATCH=", "MPIPORT_RUNS=",
		"MPIPORT_SITE="+dir+"/site", "MPIPORT_MIRROR="+dir+"/mirror", "MPIPORT_SOURCES=mirror,distro")
	if os.Geteuid() == 0 {
		const nobody = 65534
		user.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := user.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "aarch64, 64-bit, little-endian") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestSomebodysDirIsLeftAlone(t *testing.T) {
	release := Whole("../../..", t.TempDir(), io.Discard)
	release.Probes = nil
	must(t, os.WriteFile(filepath.Join(release.Dir, "notes"), nil, 0o666))
	if _, err := release.Make(t.Context()); !usage.Is(err) {
		t.Error(err)
	}
}
