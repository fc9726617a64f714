package vm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/finding"
	"github.com/mpiport/mpiport/internal/dev/testenv"
	"github.com/mpiport/mpiport/internal/node"
)

// Boots are dear, so each test shows several things of one guest.

func TestVMWithVerbsThenAPanic(t *testing.T) {
	t.Parallel()
	n := openGuest(t, junoGuest, "vm:yama=0,verbs=rxe")
	probed := probeGuest(t, n)
	wantCMA(t, probed, 0, facts.Open)
	wantSoftRoCE(t, n, probed)
	if namesMemlock(probed) {
		t.Errorf("an unlimited memlock was named: %+v", probed.Findings)
	}

	_, err := n.Run(t.Context(), endlessJob(func() { _ = n.guest.asRoot(t.Context(), "echo c >/proc/sysrq-trigger") }))
	wantErrorWith(t, err, "kernel panicked", "Kernel panic - not syncing: sysrq triggered crash")
	if _, ofNode := errors.AsType[*node.Error](err); !ofNode {
		t.Errorf("a panic is a %T", err)
	}
}

func wantSoftRoCE(t *testing.T, n node.Node, probed facts.Node) {
	t.Helper()
	verbs := probed.Facts.Verbs
	if verbs.Status != facts.VerbsOK || len(verbs.Devices) != 1 {
		t.Fatalf("verbs are %+v", verbs)
	}
	device := verbs.Devices[0]
	if device.Name != "rxe0" || device.QPCreated == nil || !*device.QPCreated {
		t.Errorf("no QP was created on rxe0: %+v", device)
	}
	reference := strings.Fields(inGuest(t, n, "ibv_devinfo -v"))
	if want := reference[slices.Index(reference, "max_srq:")+1] != "0"; device.SRQ == nil || *device.SRQ != want {
		t.Errorf("the probe disagrees with ibv_devinfo, by which SRQ is %v", want)
	}
	for name, got := range map[string]int{"max_qp:": device.MaxQP, "max_qp_wr:": device.MaxQPWR, "max_sge:": device.MaxSGE, "max_cqe:": device.MaxCQE} {
		if want := reference[slices.Index(reference, name)+1]; fmt.Sprint(got) != want {
			t.Errorf("%s the probe says %d, and ibv_devinfo %s", name, got, want)
		}
	}
}

func namesMemlock(probed facts.Node) bool {
	return slices.ContainsFunc(probed.Findings, func(f finding.Finding) bool { return f.ID == "memlock-limit" })
}

func TestVMWithSmallLimitsThenAHang(t *testing.T) {
	t.Parallel()
	n := openGuest(t, junoGuest, "vm:yama=1,verbs=rxe,memlock=64k,shm=16M")
	probed := probeGuest(t, n)
	wantCMA(t, probed, 1, facts.OptIn)
	if got := *probed.Facts.Limits.Memlock; got != (facts.Limit{Soft: 65536, Hard: 65536}) || !namesMemlock(probed) {
		t.Errorf("memlock is %+v, and the findings are %+v", got, probed.Findings)
	}
	if got := probed.Facts.Verbs.Devices[0].MemoryRegistered; got != nil && *got {
		t.Error("4 MiB were registered under a limit of 64 KiB")
	}
	if got := *probed.Facts.SharedMemory.Bytes; got != 16<<20 {
		t.Errorf("/dev/shm has %d bytes", got)
	}

	_, err := n.Run(t.Context(), endlessJob(func() {
		_ = n.guest.asRoot(t.Context(), "echo last words >/dev/console")
		for t.Context().Err() == nil && !strings.Contains(n.guest.console.report(), "last words") {
			_ = n.guest.check()
		}
		n.guest.setHangTimeout(2 * time.Second)
		_ = n.guest.asRoot(t.Context(), "halt -f")
	}))
	wantErrorWith(t, err, "the guest hangs", "last words")
}

func TestVMServesJobsAndDirs(t *testing.T) {
	t.Parallel()
	n := openGuest(t, junoGuest, "vm:yama=2")
	if n.Name() != "vm:yama=2" || !n.Emulated() {
		t.Errorf("%s, emulated: %v", n.Name(), n.Emulated())
	}
	probed := probeGuest(t, n)
	wantCMA(t, probed, 2, facts.Denied)
	if host := probed.Facts.Hostname; host.Name != n.Hosts()[0] || host.Resolves == nil || !*host.Resolves {
		t.Errorf("the host name is %+v", host)
	}
	if status := probed.Facts.Verbs.Status; status != facts.NoAdapter {
		t.Errorf("verbs were not asked for, and are %s", status)
	}
	const want = "1000 aarch64 2 0xd07 dummy0 lo"
	if got := inGuest(t, n, `echo $(id -u; uname -m; nproc; grep -m1 -o 0xd07 /proc/cpuinfo; ls /sys/class/net)`); got != want {
		t.Errorf("user, machine, CPUs, Cortex-A57's part number and interfaces: %s", got)
	}

	t.Run("a private directory is readable, alone, and never writable", func(t *testing.T) { testPrivateDir(t, n) })
	t.Run("a directory never hides the guest's own", func(t *testing.T) {
		if _, err := os.Stat("/etc/libibverbs.d"); err != nil {
			testenv.Lacks(t, "the host has no /etc/libibverbs.d; ibverbs-providers makes it")
		}
		path, err := n.Provide(t.Context(), "/etc/libibverbs.d")
		must(t, err)
		inGuest(t, n, `[ -f "$1/rxe.driver" ] && [ ! -e /etc/libibverbs.d/rxe.driver ]`, path)
	})
	t.Run("a cross-built program finds its libraries", func(t *testing.T) { testLibraries(t, n, "aarch64-linux-gnu-gcc") })
	t.Run("a cancelled job leaves no process", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := n.Run(ctx, endlessJob(cancel)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		inGuest(t, n, `! ps | grep 'slee[p] 999'`)
	})
}

func testPrivateDir(t *testing.T, n testNode) {
	parent := t.TempDir()
	dir, secret := filepath.Join(parent, "it's a,\n$directory"), filepath.Join(parent, "secret")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(secret, nil, 0o644))
	must(t, os.Symlink(secret, filepath.Join(dir, "link")))
	for _, text := range []string{"first", "changed"} {
		must(t, os.WriteFile(filepath.Join(dir, "file"), []byte(text), 0o600))
		path, err := n.Provide(t.Context(), dir)
		must(t, err)
		if got := inGuest(t, n, `[ ! -e "$1/link" ]; [ ! -e "$1/../secret" ]; cat "$1/file"`, path); path != dir || got != text {
			t.Errorf("%q holds %q, not %q", path, got, text)
		}
	}
	err := n.guest.asRoot(t.Context(), "mount -o remount,rw /mpiport/share; echo x >/mpiport/share/new")
	wantErrorWith(t, err, "Read-only file system")
}

// testLibraries runs a program whose libraries no boot needs: some in the image,
// libgomp in the toolchain alone, and one in a directory that only its run path names.
func testLibraries(t *testing.T, n node.Node, compiler string) {
	dir, private := t.TempDir(), t.TempDir()
	compile := func(source string, flags ...string) {
		command := exec.Command(testenv.Need(t, compiler), append([]string{"-xc", "-"}, flags...)...)
		command.Stdin = strings.NewReader(source)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	compile("#include <omp.h>\nint cpus(void) { return omp_get_num_procs(); }",
		"-shared", "-fPIC", "-o", filepath.Join(private, "libcpus.so"), "-lgomp")
	compile("#include <stdio.h>\nint cpus(void); int main(void) { printf(\"%d\", cpus()); }",
		"-o", filepath.Join(dir, "program"), "-L"+private, "-Wl,-rpath,"+private,
		"-Wl,--no-as-needed", "-lcpus", "-lm", "-latomic", "-l:libstdc++.so.6")
	path, err := n.Provide(t.Context(), dir)
	must(t, err)
	if got := inGuest(t, n, `"$1/program"`, path); got != "2" {
		t.Errorf("it counts %s CPUs", got)
	}
}

func TestVMOfX86(t *testing.T) {
	t.Parallel()
	n := openGuest(t, x86Guest, "vm:verbs=rxe")
	probed := probeGuest(t, n)
	if probed.Facts.Arch != "x86_64" {
		t.Errorf("the guest is %s", probed.Facts.Arch)
	}
	wantSoftRoCE(t, n, probed)
	testLibraries(t, n, "x86_64-linux-gnu-gcc")
}

func TestVMThatHangsWhileBooting(t *testing.T) {
	t.Parallel()
	config := guestConfig(t, "")
	const branchToSelf = "\x00\x00\x00\x14"
	config.Kernel, config.BootTimeout = filepath.Join(t.TempDir(), "Image"), time.Second
	must(t, os.WriteFile(config.Kernel, []byte(branchToSelf), 0o644))
	_, err := boot(t.Context(), config)
	wantErrorWith(t, err, "while booting, the guest hangs", "console is empty")
}

func TestVMThatQEMURefuses(t *testing.T) {
	t.Parallel()
	config := guestConfig(t, "")
	config.CPU = "cortex-a5757"
	_, err := boot(t.Context(), config)
	wantErrorWith(t, err, "while booting, the guest stopped", "cortex-a5757")
}
